//! How a request that acts for the user shows what it does, with standard messages only.

use std::thread;
use std::time::{Duration, Instant};

use crossbeam::channel::unbounded;
use lsp_types::notification::LogMessage;
use lsp_types::{LogMessageParams, MessageType};
use parking_lot::Mutex;
use serde_json::json;

use super::context::Context;
use super::progress::Bar;
use crate::config::Verbosity;
use crate::process::Cancel;
use crate::vfs::Shadows;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// Progress that lasts less than this would only flicker.
const PROGRESS_DELAY: Duration = Duration::from_millis(200);

/// Shown as progress until it is dropped.
pub struct Job<'a> {
    context: &'a Context,
    bar: Bar,
    last_report: Mutex<Option<Instant>>,
}

impl<'a> Job<'a> {
    pub fn begin(context: &'a Context, title: &str) -> Job<'a> {
        Job::new(context, title, None)
    }

    /// The same, with a button that cancels the request's work.
    pub fn begin_cancellable(context: &'a Context, title: &str) -> Job<'a> {
        Job::new(context, title, Some(context.snapshot.cancel.clone()))
    }

    /// Under the client's token, if it has given one.
    fn new(context: &'a Context, title: &str, cancel: Option<Cancel>) -> Job<'a> {
        let fields = json!({ "title": title, "cancellable": cancel.is_some() });
        let token = context.tokens.work_done.clone().or_else(|| context.progress.create(cancel));
        Job { context, bar: Bar::begin(token, fields), last_report: Mutex::default() }
    }

    /// A line of a program's output.
    pub fn log(&self, line: &str) {
        let params = LogMessageParams { typ: MessageType::LOG, message: line.to_owned() };
        self.context.outbox.notify::<LogMessage>(params);
    }

    pub fn report(&self, message: &str) {
        let mut last = self.last_report.lock();
        if last.is_none_or(|last| last.elapsed() >= PROGRESS_INTERVAL) {
            *last = Some(Instant::now());
            self.bar.report(message);
        }
    }
}

/// Shows progress if `work` turns out to be slow. `work` may say what it is doing.
pub fn with_progress<T>(
    context: &Context,
    title: &str,
    work: impl FnOnce(&(dyn Fn(&str) + Sync)) -> T,
) -> T {
    let (steps, reported) = unbounded::<String>();
    let deadline = Instant::now() + PROGRESS_DELAY;
    let show = move || {
        let latest = std::iter::from_fn(|| reported.recv_deadline(deadline).ok()).last();
        if Instant::now() >= deadline {
            let job = Job::begin(context, title);
            latest.into_iter().chain(reported).for_each(|step| job.bar.report(&step));
        }
    };
    thread::scope(|scope| {
        if let Err(error) = thread::Builder::new().name("progress".into()).spawn_scoped(scope, show)
        {
            log::warn!("cannot show progress: {error}");
        }
        work(&move |step| drop(steps.send(step.to_owned())))
    })
}

pub fn tell(context: &Context, level: Verbosity, message: String) {
    if level <= context.snapshot.settings().notification_verbosity {
        context.outbox.show(level, message);
    }
}

/// Opens `text` as a file called `name`, which lasts as long as the server. False if the client
/// cannot be asked to.
pub fn open(context: &Context, name: &str, text: &str) -> anyhow::Result<bool> {
    static SHOWN: Mutex<Vec<Shadows>> = Mutex::new(Vec::new());
    if !context.client.has("/window/showDocument/support") {
        return Ok(false);
    }
    let directory = Shadows::new()?;
    let path = directory.add(name, &format!("{}\n", text.trim_end()))?;
    SHOWN.lock().push(directory);
    let params = json!({ "uri": context.uri(&path)?, "takeFocus": true });
    context.outbox.request("window/showDocument", &params);
    Ok(true)
}
