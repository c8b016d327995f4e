// RUN: tile-opt %s --split-input-file --tosa-infer-target | FileCheck %s
// RUN: tile-opt %s --split-input-file --tosa-infer-target | tile-opt --split-input-file --tosa-check-profile
// RUN: tile-opt %s --split-input-file --tosa-annotate-availability | tile-opt --split-input-file | FileCheck %s --check-prefix=MARK

// Either profile adds i32, and only one is needed.
// CHECK: #tosa.target_env<specification_version = "1.0", level = "8k", profiles = [pro_fp], extensions = [bf16]>
func.func @fewest(%i: tensor<2xi32>, %x: tensor<2xbf16>) {
  // MARK: tosa.add {{.*}}needs = [#tosa_availability.target<{{.*}}profiles = [pro_int], extensions = []>, #tosa_availability.target<{{.*}}profiles = [pro_fp], extensions = []>]
  %0 = tosa.add %i, %i : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  // MARK: tosa.exp {{.*}}needs = [#tosa_availability.target<specification_version = "1.0", level = "8k", profiles = [pro_fp], extensions = [bf16]>]
  %1 = tosa.exp %x : (tensor<2xbf16>) -> tensor<2xbf16>
  return
}

// -----

// Version 1.1 would do with pro_fp alone, but the version counts first.
// CHECK: "1.0", level = "8k", profiles = [pro_int, pro_fp], extensions = []>
func.func @lowest_version(%i: tensor<2xi8>, %x: tensor<2xf32>) {
  %0 = tosa.reverse %i {axis = 0 : i32} : (tensor<2xi8>) -> tensor<2xi8>
  %1 = tosa.exp %x : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK: "1.1.draft", level = "8k", profiles = [pro_fp], extensions = [int64]>
module attributes {tosa.target_env = #tosa.target_env<specification_version = "1.0", level = none, profiles = [pro_int], extensions = [int4]>} {
  func.func @replaced(%i: tensor<2xi8>, %x: tensor<2xf32>, %l: tensor<2xi64>) {
    %0 = tosa.reverse %i {axis = 0 : i32} : (tensor<2xi8>) -> tensor<2xi8>
    %1 = tosa.exp %x : (tensor<2xf32>) -> tensor<2xf32>
    %2 = tosa.abs %l : (tensor<2xi64>) -> tensor<2xi64>
    return
  }
}

// -----

// CHECK: "1.0", level = none, profiles = [pro_int], extensions = []>
func.func @rank_seven(%x: tensor<1x1x1x1x1x1x1xi32>) {
  %0 = tosa.abs %x : (tensor<1x1x1x1x1x1x1xi32>) -> tensor<1x1x1x1x1x1x1xi32>
  return
}
