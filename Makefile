# Each target installs what it lacks: Debian's packages with apt, and Python's into $(VENV).

SHELL := bash
VENV ?= .venv
LLVM ?= /usr/lib/llvm-22
# The GPU that `make bench` compiles for, and those that `make gpu-check` builds cubins for.
GPU ?= sm_80
CARDS ?= sm_80,sm_90
# Names or tags of the acceptance cases that `make gpu-check` packs; empty for all.
CASES ?=
# Options of test/random/sweep.py.
SWEEP ?=
# How long `make fuzz` runs each of its three tests.
MINUTES ?= 20

export PATH := $(CURDIR)/target/release:$(abspath $(VENV))/bin:$(abspath $(VENV))/cuda/bin:$(PATH):$(LLVM)/bin

BUILD_PACKAGES := cmake g++ libclang-22-dev libmlir-22-dev libpolly-22-dev libzstd-dev llvm-22-dev llvm-22-tools \
	mlir-22-tools ninja-build python3-venv valgrind zlib1g-dev
CROSS_PACKAGES := gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
python = $(patsubst %,$(VENV)/%.installed,$(1))

.PHONY: build wheel cargo-install demo test cross sweep fuzz round-trip tosa lint gpu-check bench packages clean

build: packages
	cargo build --release --locked

wheel: build $(call python,wheel)
	rm -rf build/wheel dist/tilec-*.whl
	hatchling build --target=wheel --directory=build/wheel
	auditwheel repair --wheel-dir=dist build/wheel/*.whl

# A cold build of the last commit, from outside the checkout, whose settings a user's `cargo install` would not see.
cargo-install: packages
	root=$$(mktemp -d) && trap 'rm -rf "$$root"' EXIT && cd "$$root" && \
	MLIR_SYS_220_PREFIX=$(LLVM) TABLEGEN_220_PREFIX=$(LLVM) LLVM_SYS_221_PREFIX=$(LLVM) \
		cargo install --locked --root . --git "file://$(CURDIR)" --rev "$$(git -C "$(CURDIR)" rev-parse HEAD)" tilec-tools && \
	for tool in tilec tile-opt tile-run tile-translate; do bin/$$tool --help >/dev/null || exit; done && \
	echo 'cuda_tile.module @m { entry @k() { return } }' >k.mlir && bin/tile-run --device=cpu --grid=1 k.mlir

demo: build $(call python,demo)
	python examples/matmul.py

test: wheel $(call python,demo test corpus peer tosa)
	.ci/install-packages $(CROSS_PACKAGES)
	cargo test --release --locked
	pytest --numprocesses=auto

cross: build $(call python,demo test)
	.ci/install-packages $(CROSS_PACKAGES)
	python test/export/run_exported.py --target=aarch64
	python test/export/run_exported.py --target=x86_64 --cpu=x86-64-v3

sweep: build $(call python,demo)
	python test/random/sweep.py $(SWEEP)

FUZZ := cargo fuzz run --sanitizer none --codegen-units 16 --no-cfg-fuzzing
FUZZ_LIMITS = -max_total_time=$$((60 * $(MINUTES))) -max_len=8192 -timeout=30 -rss_limit_mb=4096

fuzz: build $(call python,demo corpus) fuzz/Cargo.lock
	command -v cargo-fuzz || cargo install --locked --root $(VENV) cargo-fuzz
	python bench/export_corpus.py build/corpus
	python test/acceptance/run.py --stage-only --keep build/cases
	python fuzz/seed.py fuzz/corpus build/corpus/*.tilebc build/cases/*/*.tilebc
	$(FUZZ) bytecode -- $(FUZZ_LIMITS)
	$(FUZZ) ptx -- $(FUZZ_LIMITS) -dict=fuzz/corpus/ptx.dict
	python test/random/damage.py --minutes=$(MINUTES) build/corpus/*.tilebc build/cases/*/*.tilebc

# The fuzz targets use the same versions of crates as the compiler.
fuzz/Cargo.lock: Cargo.lock
	cp $< $@

round-trip: build $(call python,demo corpus peer)
	python bench/export_corpus.py build/corpus
	python test/acceptance/run.py --stage-only --keep build/cases
	python test/acceptance/round_trip.py build/corpus/*.tilebc build/cases/*/*.tilebc

lint: packages $(call python,demo test wheel lint) fuzz/Cargo.lock
	.ci/install-packages clang-format-22
	! git grep -nE '^(<{7}|>{7}) '
	cargo fmt --check
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	git ls-files -z '*.c' '*.cpp' '*.h' | xargs -0 -r clang-format-22 --dry-run --Werror
	ruff format --check
	ruff check
	mypy
	cargo clippy --release --locked --all-targets -- -D warnings
	cargo clippy --release --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings

gpu-check: wheel $(call python,demo peer)
	rm -rf build/cutile
	for version in 3.11 3.12 3.13 3.14; do \
		pip download --quiet --only-binary=:all: --python-version=$$version --dest=build/cutile \
			--constraint=requirements/demo.txt cuda-tile || exit; \
	done
	python test/acceptance/bundle.py build/gpu-check $(CASES) --cards=$(CARDS) --wheels dist/*.whl build/cutile/*.whl

bench: build $(call python,demo test corpus peer halide tosa)
	python bench/main_loop.py
	python bench/cpu_speed.py
	python bench/call_cost.py
	PYTHONPATH=python python bench/python_launch.py
	python bench/export_corpus.py build/corpus
	python bench/compare_compilers.py --gpu-name=$(GPU) build/corpus/*.tilebc
	cargo build --release --locked --example time-compile
	python bench/interfaces.py --gpu-name=$(GPU) build/corpus
	python bench/scaling.py --gpu-name=$(GPU)
	python bench/tosa_check.py

tosa: build $(call python,tosa tosa-models)
	python test/tosa/check_models.py build/tosa-models
	python test/tosa/compare_verdicts.py
	python bench/tosa_check.py

packages:
	@.ci/install-packages $(BUILD_PACKAGES)

$(VENV)/pyvenv.cfg: | packages
	python3 -m venv $(VENV)
	cd $(VENV) && ln -sfn "$$(echo lib/python3*)/site-packages/nvidia/cu13" cuda

$(VENV)/%.installed: requirements/%.txt | $(VENV)/pyvenv.cfg
	$(VENV)/bin/python -m pip install --quiet --disable-pip-version-check --no-compile $(PIP_FLAGS) -r $<
	touch $@

$(call python,corpus tosa tosa-models): PIP_FLAGS := --no-deps

# Two runs of pip or cargo must not write to one folder at once.
.NOTPARALLEL:
.DELETE_ON_ERROR:

clean:
	rm -rf build fuzz/target dist target
