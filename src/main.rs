fn main() -> std::process::ExitCode {
    nimlangserver::process::manage_heap();
    nimlangserver::cli::run(std::env::args_os())
}
