//! The thread that owns one root's nimsuggest and its queue.
//!
//! The child starts on demand and stops when it is idle or evicted. After a death the query is
//! tried once more, unless the child was started for it.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{anyhow, bail};
use crossbeam::channel::{Receiver, Sender, at, bounded, never, select};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::answers::Answers;
use super::backoff::Backoff;
use super::opening::Opening;
use super::pipe::{Failure, FailureKind, Patience};
use super::query::{Query, Role, Setup};
use super::queue::{Queue, Urgency};
use super::session::Session;
use super::wire::Reply;
use crate::process::{self, Cancel, Cancelled, Pool, Slot, TempFailure, Tenant};
use crate::project::{Root, RootKind};
use crate::vfs::{Revision, Source};

/// How long after its last query a child's memory is looked at.
const QUIET: Duration = Duration::from_secs(2);
const USES_IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// Entry points are the dearest to start again.
const ENTRY_POINT_IDLE_FACTOR: u32 = 10;
/// A child that is silent for this long, and for thrice its start-up, is taken to have hung.
const MIN_HANG: Duration = Duration::from_secs(10);
/// Even a small module takes longer if it runs much code at compile time. That shows only by trying.
const MAX_TIME_CHECKED_WHOLE: Duration = Duration::from_millis(400);
const MIN_GROWTH_TO_REPLACE: u64 = 200 << 20;

pub struct Actor {
    pub shared: Arc<Shared>,
    bell: Sender<()>,
}

pub struct Shared {
    pub answers: Answers,
    pub status: Mutex<Status>,
    pub stop: Cancel,
    /// Those that take too long to check whole.
    pub slow_modules: Mutex<FxHashSet<PathBuf>>,
    queue: Mutex<Queue<Job>>,
    is_evicted: AtomicBool,
    /// The latest edit that the worker has not looked at.
    edited: Mutex<Option<Arc<Source>>>,
}

#[derive(Debug, Clone)]
pub struct Status {
    pub root: Arc<Root>,
    pub state: State,
    /// The last death, until a child has started again.
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum State {
    Stopped,
    Starting {
        since: Instant,
    },
    /// `slow_reason` says why every command waits out nimsuggest's sleep.
    Running {
        pid: u32,
        slow_reason: Option<String>,
    },
}

pub struct Job {
    pub setup: Arc<Setup>,
    /// Without one, the job gets a child ready for the open files, if the budget has room.
    pub query: Option<(Revision, Query)>,
    pub cancel: Cancel,
    pub reply: Sender<Outcome>,
}

pub type Outcome = anyhow::Result<Arc<Reply>>;

struct Worker {
    role: Role,
    owner: usize,
    shared: Arc<Shared>,
    /// Rings when there is a job, an eviction or an edit.
    bell: (Sender<()>, Receiver<()>),
    on_change: Arc<dyn Fn() + Send + Sync>,
    running: Option<Running>,
    backoff: Backoff,
    /// How long the last start took, or lasted before it timed out.
    start_up: Option<Duration>,
    /// Set once a child has proved too little, so that the starts do not multiply.
    needs_whole_root: bool,
}

struct Running {
    session: Session,
    slot: Slot,
    setup: Arc<Setup>,
    /// For the whole root, which is an estimate if it started on less.
    fresh_bytes: u64,
    used: Instant,
    is_measured: bool,
}

impl Actor {
    pub fn spawn(
        role: Role,
        root: Arc<Root>,
        owner: usize,
        on_change: Arc<dyn Fn() + Send + Sync>,
    ) -> io::Result<Actor> {
        let shared = Arc::new(Shared {
            answers: Answers::default(),
            status: Mutex::new(Status { root, state: State::Stopped, failure: None }),
            stop: Cancel::default(),
            slow_modules: Mutex::default(),
            queue: Mutex::default(),
            is_evicted: AtomicBool::new(false),
            edited: Mutex::default(),
        });
        let bell = bounded(1);
        let actor = Actor { shared: shared.clone(), bell: bell.0.clone() };
        let worker = Worker {
            role,
            owner,
            shared,
            bell,
            on_change,
            running: None,
            backoff: Backoff::default(),
            start_up: None,
            needs_whole_root: false,
        };
        thread::Builder::new().name("nimsuggest".into()).spawn(|| worker.run())?;
        Ok(actor)
    }

    /// Whether dropping it would lose nothing but remembered answers.
    pub fn is_dormant(&self) -> bool {
        let status = self.shared.status.lock();
        status.state == State::Stopped
            && status.failure.is_none()
            && self.shared.queue.lock().is_empty()
    }

    /// Ends the child, once it is idle, if it has compiled another version of `source`.
    pub fn retire_if_outdated_by(&self, source: &Arc<Source>) {
        *self.shared.edited.lock() = Some(source.clone());
        _ = self.bell.try_send(());
    }

    /// A stopped actor drops the job, and with it the sender of its reply.
    pub fn submit(&self, job: Job, urgency: Urgency) {
        let mut queue = self.shared.queue.lock();
        if !self.shared.stop.is_cancelled() {
            let cancel = job.cancel.clone();
            queue.push(job, urgency, cancel);
            _ = self.bell.try_send(());
        }
    }
}

impl Worker {
    fn run(mut self) {
        while !self.shared.stop.is_cancelled() {
            let next = self.shared.queue.lock().pop();
            if let Some(job) = next {
                let outcome = process::guarded(|| self.serve(&job));
                // A panic takes the child with it.
                if self.running.is_none() && self.shared.status.lock().state != State::Stopped {
                    self.report(|status| status.state = State::Stopped);
                }
                drop(job.reply.send(outcome));
                self.tidy();
                continue;
            }
            let alarm = self.rest().map_or_else(never, at);
            select! {
                recv(self.bell.1) -> _ => {},
                recv(alarm) -> _ => {},
                recv(self.shared.stop.signal()) -> _ => {},
            }
        }
        self.shared.queue.lock().clear();
        self.stop_child();
    }

    fn serve(&mut self, job: &Job) -> Outcome {
        let Some((key, query)) = &job.query else {
            let lacks = |it: &Running| {
                job.setup.open_modules().any(|open| it.session.left_out.contains(open))
            };
            if self.running.as_ref().is_some_and(lacks) {
                self.needs_whole_root = true;
                self.stop_child();
            }
            if self.running.is_none()
                && let Some(slot) = Pool::global().spare(self.tenant(&job.setup))
            {
                self.running = Some(self.start(&job.setup, None, |_| Ok(slot))?);
            }
            return Ok(Arc::default());
        };
        if let Some(answer) = self.shared.answers.get(*key) {
            return Ok(answer?);
        }
        let (mut may_replace, mut may_retry) = (true, true);
        loop {
            let is_fresh = self.running.is_none();
            let error = match self.ask(job, query) {
                Ok(Some(reply)) => {
                    // Noted here, since the slowest checks are overtaken and never read.
                    if query.verb == "chk" && reply.took > MAX_TIME_CHECKED_WHOLE {
                        self.shared.slow_modules.lock().insert(query.files()[1].to_owned());
                    }
                    let reply = Arc::new(reply);
                    self.shared.answers.insert(*key, Ok(reply.clone()));
                    return Ok(reply);
                }
                Ok(None) if std::mem::take(&mut may_replace) => continue,
                Ok(None) => bail!("nimsuggest cannot load {}", query.source.path().display()),
                // A new child gets a new directory, in case a cleaner has taken the old one.
                Err(error) if error.is::<TempFailure>() && !is_fresh => continue,
                Err(error) => error,
            };
            let Some(failure) = error.downcast_ref::<Failure>() else { return Err(error) };
            let may_be_innocent = match failure.kind {
                FailureKind::KilledFromOutside => true,
                FailureKind::Crashed => !is_fresh,
                FailureKind::TimedOut => false,
            };
            if may_be_innocent && job.setup.settings.auto_restart {
                // Nobody has lost an answer, and the next question gets a new child.
                job.cancel.check()?;
                if std::mem::take(&mut may_retry) {
                    continue;
                }
            }
            if !may_be_innocent && !self.backoff.has_failed() {
                self.shared.answers.insert(*key, Err(failure.clone()));
            }
            self.report(|status| status.failure = Some(failure.clone()));
            return Err(error);
        }
    }

    fn ask(&mut self, job: &Job, query: &Query) -> anyhow::Result<Option<Reply>> {
        let mut running = match self.running.take() {
            Some(running) => running,
            None => {
                self.start(&job.setup, Some((query, &job.cancel)), |worker| match worker.role {
                    Role::Exceptions => Pool::global().transient(&job.cancel),
                    _ => Pool::global().resident(worker.tenant(&job.setup), &job.cancel),
                })?
            }
        };
        running.slot.mark_busy();
        // The other roles may be loading more of the workspace, which the next query needs too.
        let wanted = (self.role == Role::Resident).then_some(&job.cancel);
        let patience = self.patience(&job.setup, &running.slot, wanted);
        let reply = running.session.ask(&job.setup.files, query, &patience);
        self.needs_whole_root |= matches!(reply, Ok(None));
        // A shadow that could not be written is missing, and the child may read it at any time.
        let lacks_shadow = reply.as_ref().is_err_and(|error| error.is::<TempFailure>());
        if running.session.pipe().is_broken() || lacks_shadow || matches!(reply, Ok(None)) {
            drop(running);
            self.report(|status| status.state = State::Stopped);
        } else {
            let setup = job.setup.clone();
            self.running =
                Some(Running { setup, used: Instant::now(), is_measured: false, ..running });
        }
        reply
    }

    /// After the reply, so that nobody waits for it.
    fn tidy(&mut self) {
        let Some(mut running) = self.running.take() else { return };
        let unwanted = Cancel::default();
        unwanted.cancel();
        match running.session.tidy(&self.patience(&running.setup, &running.slot, Some(&unwanted))) {
            Ok(()) => self.running = Some(running),
            Err(_) => self.report(|status| status.state = State::Stopped),
        }
    }

    fn start(
        &mut self,
        setup: &Arc<Setup>,
        first: Option<(&Query, &Cancel)>,
        slot: impl FnOnce(&Worker) -> Result<Slot, Cancelled>,
    ) -> anyhow::Result<Running> {
        let texts = setup.root_modules().revision(None);
        self.backoff.check(texts, Instant::now())?;
        if let Some(failure) = &self.shared.status.lock().failure
            && !setup.settings.auto_restart
        {
            return Err(anyhow!("{failure}, and the setting autoRestart is off"));
        }
        let slot = slot(self)?;
        self.shared.is_evicted.store(false, Ordering::Relaxed);
        let since = Instant::now();
        self.report(|status| status.state = State::Starting { since });
        let is_resident = self.role == Role::Resident;
        let (query, wanted) = first.filter(|_| is_resident).unzip();
        let opening = (is_resident && !self.needs_whole_root)
            .then(|| Opening::of(setup, query.map(|query| query.source.path())));
        let session = Session::start(
            self.role,
            setup,
            opening.flatten(),
            &self.patience(setup, &slot, wanted),
        );
        let failure = session.as_ref().err().and_then(|error| error.downcast_ref::<Failure>());
        let at = Instant::now();
        let timed_out = failure.filter(|it| it.kind == FailureKind::TimedOut).map(|_| at - since);
        self.start_up = session.as_ref().ok().map(|it| it.start_up).or(timed_out).or(self.start_up);
        let failure = self.backoff.note(texts, failure, at);
        self.report(|status| {
            status.failure = failure.cloned();
            status.state = session.as_ref().map_or(State::Stopped, |session| State::Running {
                pid: session.pipe().child().id(),
                slow_reason: session.pipe().slow_reason().map(str::to_owned),
            });
        });
        let session = session?;
        let bytes = session.pipe().child().resident_bytes();
        let is_measured = slot.meter().record(bytes).is_ok();
        let fresh_bytes = (bytes as f64 * session.scale) as u64;
        Ok(Running { session, slot, setup: setup.clone(), fresh_bytes, used: at, is_measured })
    }

    /// Does what is due while there is no work, and says when to look again.
    fn rest(&mut self) -> Option<Instant> {
        let edited = self.shared.edited.lock().take();
        let running = self.running.as_mut()?;
        let is_outdated = edited.is_some_and(|now| {
            let compiled = running.session.ledger.first_version(now.path());
            compiled.is_some_and(|it| it.revision() != now.revision())
        });
        running.slot.mark_idle();
        let Setup { settings, root, .. } = &*running.setup;
        let idle_timeout = match (self.role, root.kind) {
            (Role::Exceptions, _) => Duration::ZERO,
            (Role::Uses | Role::Expansion, _) => {
                settings.nimsuggest_idle_timeout.min(USES_IDLE_TIMEOUT)
            }
            (Role::Resident, RootKind::EntryPoint) => {
                settings.nimsuggest_idle_timeout.saturating_mul(ENTRY_POINT_IDLE_FACTOR)
            }
            (Role::Resident, _) => settings.nimsuggest_idle_timeout,
        };
        let idle = running.used.elapsed();
        if is_outdated || idle >= idle_timeout || self.shared.is_evicted.load(Ordering::Relaxed) {
            self.stop_child();
            return None;
        }
        if !running.is_measured && idle >= QUIET {
            running.is_measured = true;
            let bytes = running.session.pipe().child().resident_bytes();
            if running.slot.meter().record(bytes).is_err() {
                self.stop_child();
                return None;
            }
            let growth = bytes.saturating_sub(running.fresh_bytes);
            if self.role == Role::Resident
                && running.session.is_used
                && growth > running.fresh_bytes.max(MIN_GROWTH_TO_REPLACE)
            {
                log::info!("replacing nimsuggest, which has grown to {} MB", bytes >> 20);
                let Running { session, slot, setup, .. } = self.running.take()?;
                drop(session);
                slot.mark_busy();
                self.running = process::guarded(|| self.start(&setup, None, |_| Ok(slot))).ok();
                return Some(Instant::now());
            }
        }
        running.used.checked_add(if running.is_measured {
            idle_timeout
        } else {
            idle_timeout.min(QUIET)
        })
    }

    fn stop_child(&mut self) {
        if self.running.take().is_some() {
            self.report(|status| status.state = State::Stopped);
        }
    }

    fn tenant(&self, setup: &Setup) -> Tenant {
        let (shared, bell) = (self.shared.clone(), self.bell.0.clone());
        Tenant {
            owner: self.owner,
            owner_limit: NonZero::new(setup.settings.max_nimsuggest_processes),
            evict: Arc::new(move || {
                shared.is_evicted.store(true, Ordering::Relaxed);
                _ = bell.try_send(());
            }),
        }
    }

    /// Once `wanted` is cancelled, a child that seems to have hung does not get the whole time-out:
    /// later questions are waiting, and may be about code that has been mended.
    fn patience(&self, setup: &Setup, slot: &Slot, wanted: Option<&Cancel>) -> Patience {
        let hung = self.start_up.map(|start_up| (start_up * 3).max(MIN_HANG));
        let (timeout, stop) = (setup.settings.timeout, self.shared.stop.clone());
        Patience { timeout, stop, meter: slot.meter(), unwanted: wanted.cloned().zip(hung) }
    }

    fn report(&self, change: impl FnOnce(&mut Status)) {
        change(&mut self.shared.status.lock());
        (self.on_change)();
    }
}
