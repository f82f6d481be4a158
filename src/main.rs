fn main() -> std::process::ExitCode {
    nimlangserver::cli::run(std::env::args_os())
}
