"""Every key and password here is invented."""

from pathlib import Path

import pytest

from eagle_tui.library.credentials import secret_by_name, secret_in
from eagle_tui.library.store import Library
from eagle_tui.system.jobs import Job
from tests.support.shell import eagle

NOISE = "q7Zx2Lm9Rt4Vb8Nc1Kd6Wp3Hs5Jf0Gy" * 3
KEY = "-----BEGIN {0} KEY-----\n{1}\n-----END {0} KEY-----\n".format("RSA PRIVATE", NOISE)


@pytest.mark.parametrize(
    "name",
    [
        *("id_rsa", "id_ed25519.bak", "Server.PEM", "credentials.json", "prod.env", "vault.kdbx"),
        *("Chrome Passwords.csv", "client_secret_12.apps.example.com.json", "passwords (1).xlsx"),
    ],
)
def test_a_secret_is_known_by_its_name(name):
    assert secret_by_name(Path(name))


@pytest.mark.parametrize(
    "name", ["keys.txt", "secrets.py", "Teaching credentials.txt", "wifi password.txt", "env.md"]
)
def test_a_document_may_have_a_like_name(name):
    assert not secret_by_name(Path(name))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("backup.txt", f"The server's key:\n\n{KEY}"),
        ("project.json", '{"private_key": "' + KEY.replace("\n", "\\n") + '"}'),
        ("todo.md", f"Call Ines.\nUse ghp_{NOISE[:36]} for the build."),
        ("todo.md", f"Call Ines.\nThen set:\nMAIL_API_KEY={NOISE[:32]}\nAnd rest."),
        ("export.csv", "name,url,username,password,note\nbank,https://bank.test,ines,otter9,"),
        ("export.csv", "Titel;Benutzername;Passwort\nbank;ines;otter9"),
        ("export.txt", "Login: a\nPassword: otter9\nLogin: b\nPassword: x1\nPassword: y2\n"),
        ("vault.json", '{"items":[{"login":{"username":"ines","password":"otter9"}}]}'),
        ("settings", "# the shop\nexport DB_HOST=db\nexport DB_PASSWORD='otter9'\n"),
        ("app.yml", "db:\n  user: ines\n  password: otter9\n"),
        ("app.ini", "[db]\nurl = postgres://ines:otter9@db/shop\n"),
        ("logins", "machine ftp.test\nlogin ines\npassword otter9\n"),
    ],
)
def test_a_secret_is_skipped_by_its_content_and_named(tmp_path, home, name, text):
    (tmp_path / name).write_text(text)
    (tmp_path / "note.txt").write_text("A note.")
    assert Library().add([tmp_path], Job()) == {"read": 1, "skipped": 1}
    assert "it seems to hold" in Library().places()[0].skipped[str(tmp_path / name)]
    held = (home / "library.sqlite3").read_bytes()
    assert (b"otter9" in held, NOISE[:20].encode() in held) == (False, False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("wifi.txt", "Network: Home\nPassword: maple-otter-9\n"),
        ("mail.txt", f"To stop these mails, open\nhttps://shop.test/stop?id=1&token={NOISE}\n"),
        ("manual.md", KEY.replace(NOISE, "...")),
        ("manual.md", f"A token looks like ghp_{'x' * 36}."),
        ("manual.md", "Type your name, password, and title."),
        ("app.yml", "db:\n  password: ${DB_PASSWORD}\n"),
        ("login.py", "def login(\n    password: str,\n):\n    token = make(password)\n"),
    ],
)
def test_a_document_may_speak_of_secrets(name, text):
    assert not secret_in(Path(name), text)


def test_secrets_come_in_only_when_they_are_asked_for(tmp_path, home):
    (key := tmp_path / "id_rsa").write_text(KEY)
    done = eagle("library", "add", key)
    assert (done.returncode, f"Skipped {key}: by its name" in done.stderr) == (1, True)
    assert Library().add([key], Job(), with_secrets=True) == {"read": 1}
    assert Library().search("RSA", 1, Job())
    assert eagle("library", "add", key).returncode == 1
    assert NOISE.lower().encode() not in (home / "library.sqlite3").read_bytes().lower()
