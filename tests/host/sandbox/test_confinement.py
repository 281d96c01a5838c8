"""What a reader may not do. Each call aims at the sandbox's own files and processes."""

import json
import subprocess
import sys

import docker
import pytest

from sandboxx import extract
from support.commands import PROJECT, finish, sandboxes, start, wait_until

FORBIDDEN = {
    "socket": "socket.socket()",
    "unix socket": "socket.socket(socket.AF_UNIX)",
    "datagram pair": "socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)",
    "bind": "socket.socketpair()[0].bind(b'\\0name')",
    "pass a descriptor": "socket.send_fds(socket.socketpair()[0], [b'x'], [3])",
    "exec": "os.execv('/opt/python/bin/python3', ['python3', '-V'])",
    "fork": "os.fork() or os._exit(0)",
    "spawn": "os.posix_spawn('/opt/python/bin/python3', ['python3', '-V'], {})",
    "open for writing": "os.open('/dev/null', os.O_WRONLY)",
    "open to read and write": "os.open('/proc/self/mem', os.O_RDWR)",
    "create": "os.open('/dev/mqueue/x', os.O_RDONLY | os.O_CREAT)",
    "mkdir": "os.mkdir('/dev/x')",
    "pipe": "os.pipe()",
    "memfd": "c('memfd_create', b'x', 0)",
    "shared memory": "mmap.mmap(-1, 4096)",
    "System V memory": "c('shmget', 0, 4096, 0o1600)",
    "System V queue": "c('msgget', 0, 0o1600)",
    "System V semaphore": "c('semget', 0, 1, 0o1600)",
    "message queue": "c('mq_open', b'/x', os.O_RDONLY | os.O_CREAT, 0o600, None)",
    "signal the supervisor": "os.kill(1, signal.SIGALRM)",
    "signal its thread": "c('tgkill', 1, 1, signal.SIGALRM)",
    "pidfd": "c('syscall', 434, 1, 0)",
    "F_SETOWN": "fcntl.fcntl(3, fcntl.F_SETOWN, 1)",
    "packets on its pipe": "fcntl.fcntl(3, fcntl.F_SETFL, os.O_DIRECT)",
    "take back from its pipe": "os.open('/proc/self/fd/3', os.O_RDONLY)",
    "a name": "c('prctl', 15, b'name', 0, 0, 0)",
    "FIOSETOWN": "fcntl.ioctl(socket.socketpair()[0], 0x8901, bytes([1, 0, 0, 0]))",
    "ptrace": "c('ptrace', 16, 1, None, None)",
    "read another process": "c('process_vm_readv', 1, None, 0, None, 0, 0)",
    "the supervisor's memory": "open('/proc/1/mem', 'rb')",
    "the supervisor's stdin": "open('/proc/1/fd/0', 'rb')",
    "write to its stdin": "os.write(os.open('/proc/1/fd/0', os.O_RDONLY), b'x')",
    "write to its stdout": "os.write(os.open('/proc/1/fd/1', os.O_RDONLY), b'x')",
    "the supervisor's rlimits": "resource.prlimit(1, resource.RLIMIT_NOFILE, (1, 1))",
    "the supervisor's priority": "os.setpriority(os.PRIO_PROCESS, 1, 19)",
    "its own rlimits": "c('setrlimit', resource.RLIMIT_CORE, bytes(16))",
    "become dumpable": "c('prctl', 4, 1, 0, 0, 0)",
    "new namespace": "c('unshare', 0x10000000)",
    "mount": "c('mount', b'none', b'/dev', b'tmpfs', 0, None)",
    "new session": "os.setsid()",
}
TRY_EACH = """
import errno, fcntl, mmap, resource, socket, threading
def c(name, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments) == -1:
        raise OSError(ctypes.get_errno(), name)
def outcome(call):
    try:
        eval(call)
    except OSError as error:
        return errno.errorcode[error.errno]
    return "allowed"
"""


def test_each_forbidden_call_is_denied(engine, standin):
    calls = FORBIDDEN | {"thread": "threading.Thread().start()", "pair": "socket.socketpair()"}
    code = f"{TRY_EACH}pages(json.dumps({{n: outcome(call) for n, call in {calls!r}.items()}}))"
    outcomes = json.loads(extract(standin(code)).text)
    not_denied = {name: how for name, how in outcomes.items() if how not in ("EPERM", "EACCES")}
    if engine == "bubblewrap":  # a fork of the template is its own process 1
        own = {"signal its thread": "allowed", "write to its stdout": "EBADF"}
        own |= dict.fromkeys(("the supervisor's stdin", "write to its stdin"), "ENOENT")
        assert {name: not_denied.pop(name) for name in own} == own
    if engine == "gvisor":  # it may open that for reading; no job comes while a reader lives
        not_denied = {name: how for name, how in not_denied.items() if how != "EBADF"}
        not_denied.pop("the supervisor's stdin", None)
        not_denied.pop("take back from its pipe", None)  # which can only stall its own job
    assert not_denied == {"thread": "allowed", "pair": "allowed"}


def test_a_reader_holds_only_its_own_pipes_and_the_root_has_no_shell(main_engine, standin):
    code = """
        import stat
        def is_open(descriptor):
            try:
                return bool(os.fstat(descriptor))
            except OSError:
                return False
        names = [name for top in ("/opt", "/lib") for _, d, f in os.walk(top) for name in d + f]
        pages(json.dumps({
            "open": list(filter(is_open, range(1024))),
            "stdout": stat.S_ISCHR(os.fstat(1).st_mode),
            "score": open("/proc/self/oom_score_adj").read().strip(),
            "unwanted": [n for n in names if n in ("sh", "pip", "sitecustomize.py", "numpy")],
            "keys": os.path.isfile("/proc/keys"),
            "bin": os.path.exists("/bin") or os.path.exists("/usr/bin"),
        }))
    """
    found = json.loads(extract(standin(code)).text)
    assert found == {
        "open": [1, 2, 3],
        "stdout": True,
        "score": "1000",
        "unwanted": [],
        "keys": False,
        "bin": False,
    }


def test_the_container_as_the_daemon_sees_it(docker_engine, standin, tmp_path):
    (tmp_path / "hang").write_bytes(standin("hang()"))
    (tmp_path / "config.json").write_text('{"proxies": {"default": {"httpProxy": "hunter2"}}}')
    environment = {"SANDBOXX_PASSWORD": "hunter2", "DOCKER_CONFIG": str(tmp_path)}
    before = sandboxes()
    process = start("extract", tmp_path / "hang", "--cpus", "0.5", env=environment)
    try:
        (container,) = wait_until(lambda: sandboxes(running=True) - before)
        with docker.from_env().api as api:
            found = api.inspect_container(container)
    finally:
        process.terminate()
        finish(process)
    expected = {
        "NetworkMode": "none",
        "ReadonlyRootfs": True,
        "CapDrop": ["ALL"],
        "PidsLimit": 64,
        "Memory": 1 << 30,
        "MemorySwap": 1 << 30,
        "NanoCpus": 500_000_000,
        "Privileged": False,
        "SecurityOpt": ["no-new-privileges"],
        "LogConfig": {"Type": "none", "Config": {}},
    }
    assert {key: found["HostConfig"][key] for key in expected} == expected
    assert {"Name": "core", "Soft": 1, "Hard": 1} in found["HostConfig"]["Ulimits"]
    assert (found["Mounts"], found["Config"]["User"]) == ([], "65534:65534")
    assert "hunter2" not in json.dumps(found)


@pytest.mark.parametrize(
    ("architecture", "mark"), [("x86_64", 0xC000003E), ("aarch64", 0xC00000B7)]
)
def test_the_filter_compiles_for_both_architectures(tmp_path, architecture, mark):
    rules = PROJECT / "image/seccomp_rules.py"
    subprocess.run([sys.executable, rules, tmp_path / "bpf", architecture], check=True)
    assert (tmp_path / "bpf").read_bytes()[12:16] == mark.to_bytes(4, "little")


def test_the_host_imports_no_parser():
    code = (
        "import sys, sandboxx; from sandboxx.cli import build_app; build_app();"
        f"assert sandboxx.extract({str(PROJECT / 'examples/letter.docx')!r}).text;"
        "print(*sys.modules)"
    )
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    guest = {name.partition(".")[2] for name in modules if name.startswith("sandboxx_guest.")}
    assert {name.partition(".")[0] for name in guest} == {"shared"}
    assert not modules & {"pymupdf", "lxml", "olefile", "pyexpat"}
