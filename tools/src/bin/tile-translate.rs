fn main() -> std::process::ExitCode {
    tilec_tools::commands::tile_translate::main()
}
