fn main() -> std::process::ExitCode {
    proofloop::main()
}
