"""Threads, `fork` and Ctrl-C. What could hang runs in a process of its own."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import raddle
from programs import SAXPY, SOFTMAX, python


def test_python_runs_beside_a_kernel_in_the_very_same_memory() -> None:
    script = """
        import threading
        flags = np.zeros(2, np.uint32)
        wait = raddle.compile(programs.WAIT).wait
        thread = threading.Thread(target=lambda: wait(flags=flags, threads=1))
        thread.start()
        while not flags[0]:
            pass
        flags[1] = 1
        thread.join()
        print(flags)
    """
    assert python(script).stdout == "[1 1]\n"


def test_threads_share_a_module_from_its_first_call() -> None:
    module = raddle.compile(SOFTMAX + SAXPY + "int next(int x) { return x + 1; }", cache=False)
    x, shared = np.ones(1 << 17, np.float32), raddle.Buffer.zeros(64)

    def work(a: int) -> None:
        y = np.zeros_like(x)
        for _ in range(20):
            module.saxpy(a, x, y)
            module.saxpy(1, x, shared)
            assert module.next(a) == a + 1
        assert_array_equal(y, 20 * a)
        assert_array_equal(module.softmax(y), 1 / len(y))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert_array_equal(shared, 160)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_launches_and_compiles_after_its_parent_has(method: str) -> None:
    script = f"""
        import multiprocessing
        module = raddle.compile(programs.SOFTMAX + "int next(int x) {{ return x + 1; }}", cache=False)
        x = np.zeros(1 << 22, np.float32)
        module.softmax(x)
        with multiprocessing.get_context({method!r}).Pool(2) as pool:
            print(*(it[0] * len(x) for it in pool.map(module.softmax, [x, x])))
            print(*pool.map(module.next, range(3)))
    """
    assert python(script).stdout == "1.0 1.0\n1 2 3\n"


INTERRUPTED = """
import os, signal, threading, time
flags = np.zeros(2, np.uint32)
wait = raddle.compile(programs.WAIT).wait
wait(flags=flags + 1, threads=1)

def once_running(*steps):
    def run():
        while not flags[0]:
            time.sleep(0.01)
        for step in steps:
            step()
            time.sleep(0.2)
    flags[:] = 0
    threading.Thread(target=run).start()

def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)

def attempt():
    try:
        wait(flags=flags, threads=1)
        print("finished")
    except KeyboardInterrupt:
        print("interrupted")
"""


def test_ctrl_c_stops_an_endless_kernel_whenever_the_handler_was_set() -> None:
    script = """
for _ in range(2):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    once_running(ctrl_c)
    attempt()
flags[1] = 1
attempt()
"""
    assert python(INTERRUPTED + script).stdout == "interrupted\ninterrupted\nfinished\n"


def test_a_programs_own_handler_gets_the_launch_finished_unless_the_user_insists() -> None:
    script = """
signal.signal(signal.SIGINT, lambda *_: print("handled"))
once_running(ctrl_c, lambda: flags.fill(1))
attempt()
once_running(ctrl_c, ctrl_c)
attempt()
"""
    assert python(INTERRUPTED + script).stdout == "handled\nfinished\nhandled\ninterrupted\n"


def test_ctrl_c_works_in_a_child_that_another_thread_forked() -> None:
    script = """
def fork():
    wait(flags=flags + 1, threads=1)
    if (child := os.fork()) == 0:
        once_running(ctrl_c)
        attempt()
        os._exit(0)
    os.waitpid(child, 0)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=fork).start()
"""
    assert python(INTERRUPTED + script, PYTHONUNBUFFERED="1").stdout == "interrupted\n"


@pytest.mark.parametrize("device", ["cpu", "check"])
def test_ctrl_c_stops_an_endless_diderot_program(device: str) -> None:
    source = """#version 2.0
        strand s () { output int n = 0; update { if (n == 0) print("running"); n += 1; } }
        create_array { s() | i in 0..0 }
    """
    script = f"""
        import os, signal, sys, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        class Watcher:
            def write(self, text):
                threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        sys.stdout = Watcher()
        try:
            raddle.compile({source!r}, language="diderot", device={device!r})()
        except KeyboardInterrupt:
            sys.stdout = sys.__stdout__
            print("interrupted")
    """
    assert python(script).stdout == "interrupted\n"
