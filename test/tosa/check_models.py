#!/usr/bin/env python3
"""Converts MediaPipe's models. Each must pass on its inferred target, and fail without any one part of it."""

import argparse
import re
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path

from tosa_sweep.peers import tosa_tool
from tosa_sweep.targets import Target

MODELS = [
    "face_detection/face_detection_short_range",
    "face_landmark/face_landmark",
    "hand_landmark/hand_landmark_lite",
    "holistic_landmark/hand_recrop",
    "iris_landmark/iris_landmark",
    "palm_detection/palm_detection_lite",
    "pose_landmark/pose_landmark_full",
    "selfie_segmentation/selfie_segmentation",
]
# MediaPipe's are all float models. These come with tosa-tools.
EXAMPLES = ["test_conv2d_1x1_1x32x32x8_qi8_st11_padSAME_dilat11"]
TARGET_ENV = re.compile(
    r'env<specification_version = "(.*?)", level = "?(\w+)"?, profiles = \[(.*?)\], extensions = \[(.*?)\]'
)


def infer(model: Path) -> Target:
    command = ["tile-opt", str(model), "--tosa-infer-target", "--mlir-elide-elementsattrs-if-larger=1"]
    version, level, *lists = TARGET_ENV.findall(subprocess.check_output(command, text=True))[0]
    profiles, extensions = (tuple(re.findall(r"\w+", names)) for names in lists)
    return Target(profiles, extensions, level, version)


def verdicts(model: Path, target: Target) -> list[int]:
    """The exit statuses of tile-opt and tosa-opt."""
    commands = [
        ["tile-opt", f"--tosa-check-profile={target}"],
        [tosa_tool("tosa-opt"), f"--tosa-attach-target={target}", "--tosa-validate=strict-op-spec-alignment"],
    ]
    rest = [str(model), "--emit-bytecode", "-o", "/dev/null"]
    return [subprocess.run(command + rest, capture_output=True).returncode for command in commands]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the converted models are kept")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    sources = {Path(name).name: ("mediapipe", f"mediapipe/modules/{name}.tflite") for name in MODELS}
    examples = "tosa_tools/assets/reference_model/examples"
    sources |= {name: ("tosa-tools", f"{examples}/{name}/model.tflite") for name in EXAMPLES}
    failures = 0
    for name, (package, file) in sources.items():
        model = folder / f"{name}.mlirbc"
        if not model.exists():
            source = str(distribution(package).locate_file(file))
            subprocess.run(["tosa-converter-for-tflite", source, "-o", model], check=True, capture_output=True)
        target = infer(model)
        smaller = [
            replace(
                target,
                profiles=tuple(other for other in target.profiles if other != part),
                extensions=tuple(other for other in target.extensions if other != part),
            )
            for part in target.profiles + target.extensions
        ]
        right = verdicts(model, target) == [0, 0] and all(verdicts(model, less) == [1, 1] for less in smaller)
        failures += not right
        print(f"{'ok' if right else 'FAILED':6} {name}: {target}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
