//! The process-wide budget for compilers, shared by every connection.
//!
//! Resident compilers are limited by count and memory, and the least recently used one makes way
//! for a newcomer. Programs that end by themselves are limited to one per core.

use std::num::NonZero;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::{Cancel, Cancelled};

/// What a large project's compiler needs.
const BYTES_PER_COMPILER: u64 = 768 << 20;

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
pub struct Slot {
    pool: &'static Pool,
    id: u64,
}

#[derive(Default)]
struct Leases {
    next_id: u64,
    held: Vec<Lease>,
}

struct Lease {
    id: u64,
    tenant: Option<Tenant>,
    bytes: u64,
    used: Instant,
}

impl Pool {
    pub fn global() -> &'static Pool {
        static POOL: LazyLock<Pool> = LazyLock::new(|| {
            let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
            let memory = System::new_with_specifics(ram).map_or(8 << 30, |system| {
                system.cgroup_limits().map_or(system.total_memory(), |it| it.total_memory)
            });
            Pool::new(memory / 3, std::thread::available_parallelism().map_or(1, NonZero::get))
        });
        &POOL
    }

    fn new(max_bytes: u64, cores: usize) -> Pool {
        let affordable = (max_bytes / BYTES_PER_COMPILER) as usize;
        Pool {
            max_residents: affordable.clamp(2, 6),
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

    /// Waits for a slot for a program that ends by itself.
    pub fn transient(&'static self, cancel: &Cancel) -> Result<Slot, Cancelled> {
        self.wait(None, cancel, |leases| {
            leases.held.iter().filter(|lease| lease.tenant.is_none()).count() < self.max_transients
        })
    }

    /// Waits for a slot for a resident compiler, evicting others as needed.
    pub fn resident(&'static self, tenant: Tenant, cancel: &Cancel) -> Result<Slot, Cancelled> {
        self.wait(Some(tenant.clone()), cancel, |leases| {
            self.in_the_way(leases, &tenant).inspect(|other| (other.evict)()).is_none()
        })
    }

    /// A slot for a resident compiler, if nobody has to make way.
    pub fn spare(&'static self, tenant: Tenant) -> Option<Slot> {
        let mut leases = self.leases.lock();
        self.in_the_way(&leases, &tenant).is_none().then(|| self.lease(&mut leases, Some(tenant)))
    }

    fn wait(
        &'static self,
        tenant: Option<Tenant>,
        cancel: &Cancel,
        has_room: impl Fn(&Leases) -> bool,
    ) -> Result<Slot, Cancelled> {
        let mut leases = self.leases.lock();
        while !has_room(&leases) {
            self.freed.wait_for(&mut leases, Duration::from_millis(100));
            cancel.check()?;
        }
        Ok(self.lease(&mut leases, tenant))
    }

    fn in_the_way<'a>(&self, leases: &'a Leases, newcomer: &Tenant) -> Option<&'a Tenant> {
        let residents = leases.held.iter().filter_map(|it| Some((it, it.tenant.as_ref()?)));
        let (mut rivals, others): (Vec<_>, Vec<_>) =
            residents.partition(|(_, tenant)| tenant.owner == newcomer.owner);
        if newcomer.owner_limit.is_none_or(|limit| rivals.len() < limit.get()) {
            rivals.extend(others);
            let bytes: u64 = rivals.iter().map(|(lease, _)| lease.bytes).sum();
            if rivals.len() < self.max_residents && bytes < self.max_bytes {
                return None;
            }
        }
        rivals.into_iter().min_by_key(|(lease, _)| lease.used).map(|(_, tenant)| tenant)
    }

    fn lease(&'static self, leases: &mut Leases, tenant: Option<Tenant>) -> Slot {
        leases.next_id += 1;
        leases.held.push(Lease { id: leases.next_id, tenant, bytes: 0, used: Instant::now() });
        Slot { pool: self, id: leases.next_id }
    }
}

impl Slot {
    pub fn mark_used(&self) {
        self.update(|lease| lease.used = Instant::now());
    }

    pub fn record_size(&self, bytes: u64) {
        self.update(|lease| lease.bytes = bytes);
    }

    fn update(&self, change: impl FnOnce(&mut Lease)) {
        if let Some(lease) = self.pool.leases.lock().held.iter_mut().find(|it| it.id == self.id) {
            change(lease);
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.pool.leases.lock().held.retain(|lease| lease.id != self.id);
        self.pool.freed.notify_all();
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
        first.mark_used();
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
        first.record_size(4 * BYTES_PER_COMPILER);
        assert!(pool.spare(limited(2)).is_none());
    }
}
