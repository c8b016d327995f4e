// What a TOSA target is made of, as attributes.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

def TosaAvailability_Dialect : Dialect {
  let name = "tosa_availability";
  let summary = "What a target must offer to run a TOSA op";
  let cppNamespace = "::mlir::tosa_availability";
  let useDefaultAttributePrinterParser = 1;
}

// A later version or level runs all that an earlier one does.
class Version<string keyword, int order> : I32EnumAttrCase<NAME, order, keyword>;
def V1_0 : Version<"1.0", 0>;
def V1_1 : Version<"1.1.draft", 1>;

class Level<string keyword, int order> : I32EnumAttrCase<NAME, order, keyword>;
def EightK : Level<"8k", 0>;
def Unlimited : Level<"none", 1>;

// A profile or an extension. A target that has it has version `since` or later, and one of the profiles in `extends`.
class Feature<string keyword, int position, Version version, list<I32EnumAttrCase> profiles>
    : I32EnumAttrCase<NAME, position, keyword> {
  Version since = version;
  list<I32EnumAttrCase> extends = profiles;
}
class Profile<string keyword, int position> : Feature<keyword, position, V1_0, []>;
class Extension<string keyword, int position, list<Profile> profiles, Version version = V1_0>
    : Feature<keyword, position, version, profiles>;

def ProInt : Profile<"pro_int", 0>;
def ProFp : Profile<"pro_fp", 1>;
defvar Profiles = [ProInt, ProFp];

def Int16 : Extension<"int16", 2, [ProInt]>;
def Int4 : Extension<"int4", 3, [ProInt]>;
def Bf16 : Extension<"bf16", 4, [ProFp]>;
def Fp8E4M3 : Extension<"fp8e4m3", 5, [ProFp]>;
def Fp8E5M2 : Extension<"fp8e5m2", 6, [ProFp]>;
def Fft : Extension<"fft", 7, [ProFp]>;
def Variables : Extension<"variable", 8, Profiles>;
def ControlFlow : Extension<"controlflow", 9, Profiles>;
def DoubleRound : Extension<"doubleround", 10, [ProInt]>;
def InexactRound : Extension<"inexactround", 11, [ProInt]>;
def Dynamic : Extension<"dynamic", 12, Profiles>;
def Mxfp : Extension<"mxfp", 13, [ProFp], V1_1>;
def Int64 : Extension<"int64", 14, Profiles, V1_1>;
def MxfpConv : Extension<"mxfp_conv", 15, [ProFp], V1_1>;
def Shapes : Extension<"shape", 16, Profiles, V1_1>;
def MxCommon : Extension<"mx_common", 17, [ProFp], V1_1>;
def MxFp4E2M1 : Extension<"mx_fp4e2m1", 18, [ProFp], V1_1>;
def MxFp6E2M3 : Extension<"mx_fp6e2m3", 19, [ProFp], V1_1>;
def MxFp6E3M2 : Extension<"mx_fp6e3m2", 20, [ProFp], V1_1>;
def MxFp8E4M3 : Extension<"mx_fp8e4m3", 21, [ProFp], V1_1>;
def MxFp8E5M2 : Extension<"mx_fp8e5m2", 22, [ProFp], V1_1>;
def MxInt8 : Extension<"mx_int8", 23, [ProFp], V1_1>;

class Choice<string name, list<I32EnumAttrCase> cases> : I32EnumAttr<name, "a TOSA " # !tolower(name), cases> {
  let cppNamespace = TosaAvailability_Dialect.cppNamespace;
  let genSpecializedAttr = 0;
}
def VersionEnum : Choice<"Version", [V1_0, V1_1]>;
def LevelEnum : Choice<"Level", [EightK, Unlimited]>;
def ProfileEnum : Choice<"Profile", Profiles>;
def ExtensionEnum : Choice<"Extension", [
  Int16, Int4, Bf16, Fp8E4M3, Fp8E5M2, Fft, Variables, ControlFlow, DoubleRound, InexactRound, Dynamic, Mxfp, Int64,
  MxfpConv, Shapes, MxCommon, MxFp4E2M1, MxFp6E2M3, MxFp6E3M2, MxFp8E4M3, MxFp8E5M2, MxInt8]>;

class ChoiceAttr<Choice choice> : EnumAttr<TosaAvailability_Dialect, choice, !tolower(choice.className)> {
  let assemblyFormat = "`<` $value `>`";
}
def VersionAttr : ChoiceAttr<VersionEnum>;
def LevelAttr : ChoiceAttr<LevelEnum>;
def ProfileAttr : ChoiceAttr<ProfileEnum>;
def ExtensionAttr : ChoiceAttr<ExtensionEnum>;

def TargetAttr : AttrDef<TosaAvailability_Dialect, "Target"> {
  let summary = "A version and a level, with profiles and extensions";
  let mnemonic = "target";
  let parameters = (ins "Version":$version, "Level":$level, OptionalArrayRefParameter<"Profile">:$profiles,
                        OptionalArrayRefParameter<"Extension">:$extensions);
  let assemblyFormat = [{
    `<` `specification_version` `=` $version `,` `level` `=` $level `,`
    `profiles` `=` `[` (`]`) : ($profiles^ `]`)? `,` `extensions` `=` `[` (`]`) : ($extensions^ `]`)? `>`
  }];
}
