module attributes {tosa.target_env = #tosa.target_env<specification_version = "1.0", level = "8k", profiles = [pro_fp], extensions = [bf16]>} {
  func.func @main(%x: tensor<2xbf16>) -> tensor<2xbf16> {
    %0 = tosa.exp %x : (tensor<2xbf16>) -> tensor<2xbf16>
    %1 = tosa.exp %0 : (tensor<2xbf16>) -> tensor<2xbf16>
    %2 = tosa.exp %1 : (tensor<2xbf16>) -> tensor<2xbf16>
    %3 = tosa.exp %2 : (tensor<2xbf16>) -> tensor<2xbf16>
    %4 = tosa.exp %3 : (tensor<2xbf16>) -> tensor<2xbf16>
    %5 = tosa.log %4 : (tensor<2xbf16>) -> tensor<2xbf16>
    return %5 : tensor<2xbf16>
  }
}
