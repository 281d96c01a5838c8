from dataclasses import asdict

from sandboxx.cli import options, terminal
from sandboxx.cli.exits import Exit
from sandboxx.config.settings import Settings
from sandboxx.doctor import checks as doctor
from sandboxx.sandbox import engines
from sandboxx_guest.shared.text import one_line

EXAMPLES = ("sandboxx doctor", "sandboxx doctor --runtime runsc --json")


@options.with_settings(*options.SANDBOX)
def command(settings: Settings, json: options.Json = False) -> int:
    """Launch sandboxes and show from inside that each protection holds. Exits 69 if one fails."""
    findings = []
    for finding in doctor.examine(settings):
        findings.append(finding)
        if not json:
            verdict = "FAIL" if not finding.ok else "note" if finding.fix else "ok"
            fix = f"{'':18}fix: {one_line(finding.fix)}\n" if finding.fix else ""
            terminal.emit([f"{verdict:5}{finding.name:13}{one_line(finding.detail)}\n", fix])
    ok = all(finding.ok for finding in findings)
    if json:
        checks = [asdict(finding) for finding in findings]
        engine = engines.name_of(settings)
        terminal.emit_json({"schema": 1, "ok": ok, "engine": engine, "checks": checks})
    return Exit.OK if ok else Exit.ENGINE
