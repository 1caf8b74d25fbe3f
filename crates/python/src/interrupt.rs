//! Lets Ctrl-C stop a launch.
//!
//! Python's own handler only notes a signal, for the main thread to act on between bytecodes. So
//! ours stands in front of it, and cancels the main thread's launch first.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use raddle::Cancel;

/// `signal.signal` takes our handler away unannounced, and looking for it costs as much as a small
/// launch. So launches that are this close together share a look.
const LOOK_LASTS: Duration = Duration::from_micros(10);

static CANCEL: Cancel = Cancel::new();
/// The signals that have come during this launch, and how many it takes to cancel it.
static HEARD: AtomicU32 = AtomicU32::new(0);
static NEEDED: AtomicU32 = AtomicU32::new(1);
/// The handler that ours stands in front of, and whether that takes three arguments.
static BEHIND: AtomicUsize = AtomicUsize::new(0);
static BEHIND_TAKES_INFO: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
enum Thread {
    Unknown,
    Main { last_look: Instant },
    Other,
}

thread_local! {
    static THREAD: Cell<Thread> = const { Cell::new(Thread::Unknown) };
}

/// The thread that forks is the child's main one.
#[pyfunction]
pub fn after_fork() {
    THREAD.set(Thread::Unknown);
}

/// The token for a launch that is about to start, if this is the main thread.
pub fn arm(py: Python) -> PyResult<Option<&'static Cancel>> {
    match THREAD.get() {
        Thread::Other => return Ok(None),
        Thread::Main { last_look } if last_look.elapsed() < LOOK_LASTS => {}
        Thread::Unknown if !is_main_thread(py)? => {
            THREAD.set(Thread::Other);
            return Ok(None);
        }
        _ => {
            THREAD.set(Thread::Main { last_look: Instant::now() });
            stand_in_front(py)?;
        }
    }
    HEARD.store(0, Relaxed);
    CANCEL.reset();
    py.check_signals().map(|()| Some(&CANCEL))
}

fn is_main_thread(py: Python) -> PyResult<bool> {
    let threading = py.import("threading")?;
    threading
        .call_method0("main_thread")?
        .getattr("ident")?
        .eq(threading.call_method0("get_ident")?)
}

fn stand_in_front(py: Python) -> PyResult<()> {
    let ours = on_signal as extern "C" fn(_, _, _) as usize;
    // SAFETY: zeros are a valid action, and with no new one the call only fills it in.
    let mut action = unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(libc::SIGINT, ptr::null(), &mut action);
        action
    };
    if [ours, libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction) {
        return Ok(());
    }
    // A program's own handler may want the work finished, so it gets that unless the user insists.
    let signal = py.import("signal")?;
    let handler = signal.call_method1("getsignal", (libc::SIGINT,))?;
    NEEDED.store(if handler.is(signal.getattr("default_int_handler")?) { 1 } else { 2 }, Relaxed);
    BEHIND.store(action.sa_sigaction, Relaxed);
    BEHIND_TAKES_INFO.store(action.sa_flags & libc::SA_SIGINFO != 0, Relaxed);
    (action.sa_sigaction, action.sa_flags) = (ours, action.sa_flags | libc::SA_SIGINFO);
    // SAFETY: `on_signal` is fit to be a handler, and an extension module is never unloaded.
    unsafe { libc::sigaction(libc::SIGINT, &action, ptr::null_mut()) };
    Ok(())
}

extern "C" fn on_signal(number: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    static IS_HANDLING: AtomicBool = AtomicBool::new(false);
    if IS_HANDLING.swap(true, Relaxed) {
        // Another library stood in front of us as we now do of it, so Python's handler is lost.
        // SAFETY: this is what that handler does, and it may be called from one.
        unsafe { pyo3::ffi::PyErr_SetInterruptEx(number) };
        return;
    }
    if HEARD.fetch_add(1, Relaxed) + 1 >= NEEDED.load(Relaxed) {
        CANCEL.cancel();
    }
    type Plain = extern "C" fn(c_int);
    type WithInfo = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    let behind = BEHIND.load(Relaxed);
    // SAFETY: it was this signal's handler, of the type that its flags said.
    unsafe {
        match BEHIND_TAKES_INFO.load(Relaxed) {
            true => std::mem::transmute::<usize, WithInfo>(behind)(number, info, context),
            false => std::mem::transmute::<usize, Plain>(behind)(number),
        }
    }
    IS_HANDLING.store(false, Relaxed);
}
