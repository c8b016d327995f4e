fn main() -> std::process::ExitCode {
    tilec_tools::commands::tilec::main()
}
