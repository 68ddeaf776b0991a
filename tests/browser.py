"""Running a script in a page, in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
WATCH = """<script>
const incidents = [];
window.alert = (text) => incidents.push(`alert ${text}`);
window.onerror = (message) => incidents.push(message);
document.addEventListener("securitypolicyviolation", (event) => incidents.push(event.blockedURI));
</script>"""
PROBE = """<script>window.onload = () => {
  let answer;
  try { answer = (() => { %s })(); } catch (error) { incidents.push(`${error}`); }
  document.body.textContent = JSON.stringify({ answer, incidents });
};</script>"""


def evaluate(page, script, folder):
    """What `script` returns once `page` has loaded. Any alert, error or request fails the test."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    source = page.read_text(encoding="utf-8").replace("<title>", f"{WATCH}<title>", 1)
    (probed := folder / "probed.html").write_text(source + PROBE % script, encoding="utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    profile = f"--user-data-dir={folder / 'profile'}"
    command = [chromium, *FLAGS, *as_root, profile, "--dump-dom", probed.as_uri()]
    dump = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120)
    result = json.loads(html.unescape(re.search("<body>(.*)</body>", dump.stdout, re.S)[1]))
    assert result["incidents"] == []
    return result["answer"]
