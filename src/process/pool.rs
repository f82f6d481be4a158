//! The process-wide budget for compilers, shared by every connection.
//!
//! Resident compilers are limited by count, and programs that end by themselves to one per core.
//! All share one amount of memory. The least recently used resident makes way for a newcomer or for
//! another's growth, and a process that outgrows the whole amount alone is given up.

use std::num::NonZero;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::{Cancel, Cancelled, Trouble};

pub(super) const BUDGET_VARIABLE: &str = "NIMLANGSERVER_MEMORY_MB";
/// A small machine gives up to three quarters of its memory to reach this.
const WANTED_BYTES: u64 = 2 << 30;

/// What a large project's compiler needs.
const BYTES_PER_COMPILER: u64 = 768 << 20;

/// How many resident compilers even the smallest budget allows.
pub const MIN_RESIDENTS: usize = 2;

pub struct Pool {
    max_residents: usize,
    max_transients: usize,
    max_bytes: u64,
    leases: Mutex<Leases>,
    freed: Condvar,
}

/// A resident compiler, as the pool sees it.
#[derive(Clone)]
pub struct Tenant {
    /// Tenants with the same owner count together towards `owner_limit`.
    pub owner: usize,
    pub owner_limit: Option<NonZero<usize>>,
    /// Asks the tenant to drop its slot when it has finished its work. Must not block.
    pub evict: Arc<dyn Fn() + Send + Sync>,
}

/// The right to run one process.
pub struct Slot(Meter);

/// Reports the size of a slot's process.
#[derive(Clone, Copy)]
pub struct Meter {
    pool: &'static Pool,
    id: u64,
}

#[derive(Default)]
struct Leases {
    last_id: u64,
    held: Vec<Lease>,
    /// In order of arrival, each with whether it is for a resident.
    waiting: Vec<(u64, bool)>,
}

struct Lease {
    id: u64,
    tenant: Option<Tenant>,
    bytes: u64,
    used: Instant,
    is_busy: bool,
}

impl Pool {
    pub fn global() -> &'static Pool {
        static POOL: LazyLock<Pool> = LazyLock::new(|| {
            let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
            Pool::new(chosen_budget().unwrap_or_else(default_budget), cores)
        });
        &POOL
    }

    fn new(max_bytes: u64, cores: usize) -> Pool {
        let affordable = (max_bytes / BYTES_PER_COMPILER) as usize;
        Pool {
            max_residents: affordable.clamp(MIN_RESIDENTS, 6),
            max_transients: affordable.clamp(1, cores),
            max_bytes,
            leases: Mutex::default(),
            freed: Condvar::new(),
        }
    }

    /// How many programs that end by themselves may run at once.
    pub fn parallelism(&self) -> usize {
        self.max_transients
    }

    /// The memory that all children share.
    pub fn budget(&self) -> u64 {
        self.max_bytes
    }

    /// Waits for a slot for a program that ends by itself.
    pub fn transient(&'static self, cancel: &Cancel) -> Result<Slot, Cancelled> {
        self.wait(None, cancel, |leases| {
            let running = || leases.held.iter().filter(|lease| lease.tenant.is_none());
            running().count() < self.max_transients && bytes_of(running()) < self.max_bytes / 2
        })
    }

    /// Waits for a slot for a resident compiler, evicting others as needed.
    pub fn resident(&'static self, tenant: Tenant, cancel: &Cancel) -> Result<Slot, Cancelled> {
        self.wait(Some(tenant.clone()), cancel, |leases| {
            self.in_the_way(leases, &tenant).inspect(|other| other.evict()).is_none()
        })
    }

    /// A slot for a resident compiler, if nobody has to make way.
    pub fn spare(&'static self, tenant: Tenant) -> Option<Slot> {
        let mut leases = self.leases.lock();
        let is_wanted = leases.waiting.iter().any(|&(_, is_resident)| is_resident);
        let is_spare = !is_wanted && self.in_the_way(&leases, &tenant).is_none();
        is_spare.then(|| self.lease(&mut leases, Some(tenant)))
    }

    fn wait(
        &'static self,
        tenant: Option<Tenant>,
        cancel: &Cancel,
        has_room: impl Fn(&Leases) -> bool,
    ) -> Result<Slot, Cancelled> {
        let mut leases = self.leases.lock();
        leases.last_id += 1;
        let own = (leases.last_id, tenant.is_some());
        // One that may be waiting for its owner's other compilers must hold up nobody else.
        if tenant.as_ref().is_none_or(|tenant| tenant.owner_limit.is_none()) {
            leases.waiting.push(own);
        }
        let is_first =
            |leases: &Leases| !leases.waiting.iter().any(|it| it.0 < own.0 && it.1 == own.1);
        while !(cancel.is_cancelled() || is_first(&leases) && has_room(&leases)) {
            self.freed.wait_for(&mut leases, Duration::from_millis(100));
        }
        leases.waiting.retain(|waiter| *waiter != own);
        self.freed.notify_all();
        cancel.check().map(|()| self.lease(&mut leases, tenant))
    }

    fn in_the_way<'a>(&self, leases: &'a Leases, newcomer: &Tenant) -> Option<&'a Lease> {
        let is_own = |it: &&Lease| it.tenant.as_ref().is_some_and(|it| it.owner == newcomer.owner);
        let (mut rivals, others): (Vec<_>, Vec<_>) = leases.residents().partition(is_own);
        if newcomer.owner_limit.is_none_or(|limit| rivals.len() < limit.get()) {
            rivals.extend(others);
            if rivals.len() < self.max_residents && bytes_of(&leases.held) < self.max_bytes {
                return None;
            }
        }
        rivals.into_iter().min_by_key(|lease| lease.claim())
    }

    fn lease(&'static self, leases: &mut Leases, tenant: Option<Tenant>) -> Slot {
        leases.last_id += 1;
        let id = leases.last_id;
        leases.held.push(Lease { id, tenant, bytes: 0, used: Instant::now(), is_busy: true });
        Slot(Meter { pool: self, id })
    }
}

fn chosen_budget() -> Option<u64> {
    let text = std::env::var(BUDGET_VARIABLE).ok()?;
    let megabytes = text.trim().parse::<NonZero<u32>>();
    let complain = |_: &_| log::warn!("{BUDGET_VARIABLE} is {text:?}, which is no positive number");
    Some(u64::from(megabytes.inspect_err(complain).ok()?.get()) << 20)
}

fn default_budget() -> u64 {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(ram).ok();
    let memory =
        system.map(|it| it.cgroup_limits().map_or(it.total_memory(), |it| it.total_memory));
    let memory = memory.filter(|&bytes| bytes > 0).unwrap_or(8 << 30);
    (memory / 3).max(WANTED_BYTES.min(memory / 4 * 3))
}

fn bytes_of<'a>(leases: impl IntoIterator<Item = &'a Lease>) -> u64 {
    leases.into_iter().map(|lease| lease.bytes).sum()
}

impl Leases {
    fn residents(&self) -> impl Iterator<Item = &Lease> {
        self.held.iter().filter(|lease| lease.tenant.is_some())
    }
}

impl Lease {
    /// The least goes first. A busy one may have hung, and would keep a newcomer waiting.
    fn claim(&self) -> (bool, Instant) {
        (self.is_busy, self.used)
    }

    fn evict(&self) {
        self.tenant.iter().for_each(|tenant| (tenant.evict)());
    }
}

impl Slot {
    pub fn meter(&self) -> Meter {
        self.0
    }

    pub fn mark_busy(&self) {
        self.0.update(|lease| (lease.is_busy, lease.used) = (true, Instant::now()));
    }

    pub fn mark_idle(&self) {
        self.0.update(|lease| lease.is_busy = false);
    }
}

impl Meter {
    /// Evicts as many other residents as it takes to get back within the budget.
    pub fn record(self, bytes: u64) -> Result<(), Trouble> {
        let budget = self.pool.max_bytes;
        if bytes > budget {
            return Err(Trouble::OverBudget { budget });
        }
        self.update(|lease| lease.bytes = bytes);
        let leases = self.pool.leases.lock();
        let mut total = bytes_of(&leases.held);
        let mut others: Vec<_> = leases.residents().filter(|it| it.id != self.id).collect();
        others.sort_by_key(|lease| lease.claim());
        for other in others {
            if total > budget {
                total -= other.bytes;
                other.evict();
            }
        }
        Ok(())
    }

    fn update(self, change: impl FnOnce(&mut Lease)) {
        if let Some(lease) = self.pool.leases.lock().held.iter_mut().find(|it| it.id == self.id) {
            change(lease);
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let Meter { pool, id } = self.0;
        pool.leases.lock().held.retain(|lease| lease.id != id);
        pool.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use crossbeam::channel::{Sender, unbounded};

    use super::*;

    fn tenant(name: &'static str, owner: usize, evicted: &Sender<&'static str>) -> Tenant {
        let evicted = evicted.clone();
        Tenant { owner, owner_limit: None, evict: Arc::new(move || evicted.send(name).unwrap()) }
    }

    #[test]
    fn the_least_recently_used_makes_way_whoever_owns_it() {
        let pool: &Pool = Box::leak(Box::new(Pool::new(2 * BYTES_PER_COMPILER, 2)));
        let (evict, evicted) = unbounded();
        let first = pool.spare(tenant("first", 1, &evict)).unwrap();
        let second = pool.spare(tenant("second", 2, &evict)).unwrap();
        first.mark_busy();
        let third = tenant("third", 1, &evict);
        assert!(pool.spare(third.clone()).is_none());
        let waiting = std::thread::spawn(|| pool.resident(third, &Cancel::default()));
        assert_eq!(evicted.recv(), Ok("second"));
        drop(second);
        assert!(waiting.join().unwrap().is_ok());
    }

    #[test]
    fn memory_and_an_owners_limit_count_too() {
        let pool: &Pool = Box::leak(Box::new(Pool::new(4 * BYTES_PER_COMPILER, 2)));
        let (evict, _evicted) = unbounded();
        let limited = |owner| Tenant { owner_limit: NonZero::new(1), ..tenant("", owner, &evict) };
        let first = pool.spare(limited(1)).unwrap();
        assert!(pool.spare(limited(1)).is_none());
        assert!(pool.spare(limited(2)).is_some());
        first.meter().record(4 * BYTES_PER_COMPILER).unwrap();
        assert!(pool.spare(limited(2)).is_none());
    }

    #[test]
    fn growth_evicts_the_idle_before_the_busy_and_nobody_may_have_more_than_all() {
        let budget = 4 * BYTES_PER_COMPILER;
        let pool: &Pool = Box::leak(Box::new(Pool::new(budget, 2)));
        let (evict, evicted) = unbounded();
        let residents = ["hung", "idle"].map(|name| pool.spare(tenant(name, 1, &evict)).unwrap());
        residents.iter().for_each(|slot| slot.meter().record(BYTES_PER_COMPILER).unwrap());
        residents[1].mark_idle();
        let check = pool.transient(&Cancel::default()).unwrap();
        check.meter().record(2 * BYTES_PER_COMPILER).unwrap();
        assert!(evicted.is_empty());
        check.meter().record(3 * BYTES_PER_COMPILER).unwrap();
        assert_eq!(evicted.try_iter().collect::<Vec<_>>(), ["idle"]);
        assert_eq!(check.meter().record(budget + 1), Err(Trouble::OverBudget { budget }));
    }
}
