"""Telling private keys, credential files and password exports from documents.

A note that mentions a password is a document. benchmarks/credentials.py measures the errors, and
a change here needs a new `indexing.VERSION`.
"""

import re
from pathlib import PurePath

_KEY, _CREDENTIALS, _PASSWORDS = "a private key", "credentials", "a list of passwords"

_DATA = r"(?:\.(?:json|ya?ml|toml|ini|cfg|conf|xml|csv|tsv|txt|properties|xlsx?|ods))?"
_COPY = r"(?: ?\(\d+\)| copy)?"
_NAMES = {
    _KEY: r"(?:id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*|ssh_host_\w+_key|secring\.gpg"
    r"|.*\.(?:pem|key|ppk|p8|p12|pfx|jks|keystore))",
    _CREDENTIALS: r"(?:.*\.(?:env|tfvars|tfstate|ovpn|keytab|kubeconfig)|\.?env\.(?:local|prod\w*)"
    r"|\.env\..*|[._]?(?:netrc|pgpass|htpasswd|git-credentials|npmrc|pypirc)|kubeconfig|wallet\.dat"
    r"|wp-config\.php"
    r"|(?:.*[-_.])?(?:credentials|secrets|client_secret[^.]*(?:.*\.com)?|service[-_]?account|access_?keys)"
    rf"{_COPY}{_DATA})",
    _PASSWORDS: r"(?:.*\.(?:kdbx?|1pux|1pif|psafe3|keychain|keychain-db)|logins\.(?:json|csv)"
    r"|(?:.*[-_ ])?(?:passwords|(?:recovery|backup)[-_ ]codes(?:[-_].*)?"
    rf"|(?:bitwarden|lastpass|1password|dashlane)[-_ ]?export.*){_COPY}{_DATA})",
}
_BY_NAME = {kind: re.compile(rf"{name}(?:\.bak|\.old|~)?") for kind, name in _NAMES.items()}

# Wherever they stand. Each begins with fixed letters, which are quick to look for.
_MARKS = {
    _KEY: (
        r"PRIVATE KEY(?: BLOCK)? ?----(?s:(?!END ).){0,300}?[A-Za-z0-9+/]{48}",
        r"BEGIN OpenVPN Static key V1-----\s+[0-9a-f]{32}",
        r"Private-Lines: \d+\s+[A-Za-z0-9+/]{40}",
        r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
        r"secret key\s+RW[A-Za-z0-9+/]{60}",
        r'"ciphertext": ?"[0-9a-f]{64}"',
        r"<InverseQ>[A-Za-z0-9+/]{40}",
        r'"d": ?"[\w-]{43}',
    ),
    _CREDENTIALS: (
        r"gh[pousr]_[A-Za-z0-9]{36}",
        r"github_pat_\w{60}",
        r"glpat-[\w-]{20}",
        r"xox[abprs]-\d{8,}-[\w-]{20}",
        r"k_live_(?<!pk_live_)[A-Za-z0-9]{24}",
        r"sk-(?<!\wsk-)(?:(?:proj|ant)-[\w-]{40}|[A-Za-z0-9]{32})",
        r"hf_[A-Za-z]{34}\b",
        r"npm_[A-Za-z0-9]{36}",
        r":AA(?<=\d{8}:AA)[\w-]{33}(?![\w-])",  # a Telegram bot's
        r"pypi-AgE[\w-]{50}",
        r"otpauth://\S{1,200}secret=[A-Za-z2-7]{16}",
        r"# Netscape HTTP Cookie File\s(?s:.){0,400}?\t(?:TRUE|FALSE)\t",
        r"<Key>Password</Key>",
    ),
}
_BY_MARK = [(kind, re.compile(mark)) for kind, marks in _MARKS.items() for mark in marks]

# The rest are matched in small letters, and only in the lines that hold one of these.
_TELLING = re.compile(
    r"pass|pwd|secret|token|key|auth|psk|kennwort|contraseña|senha|wachtwoord|://\S{1,200}@"
)
# It begins a line or an item, so the token in a mail's link is none.
_SETTING = re.compile(
    r"""(?m)(?:^[ \t]*+(?:- |export |set |\$env:)?["']?|[{,] ?"|[<;]|\b (?=\w{1,80}+=)"""
    r"""|(?:key|name)"?[=:] ?")[\w.:/@-]{0,80}?"""
    r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|psk|auth|keymaterial|key-data"
    r"|(?:api|access|secret|private|account|app|master|encryption)[-_]?key(?:_base)?)"
    r"""(?:["']?[ \t]*+[=:][ \t]*+["']?|(?: encoding="\w+")?>|",? ?"?value"?[=:] ?")"""
    r"""(?P<value>[^\s"'<;]{4,}+)(?:["'<;]|[ \t]*+(?:$|#))"""
    r"|://[^\s:/@]{0,100}+:(?P<in_address>[^\s/@]{4,200}+)@"
    r"|^(?:requirepass|password) ++(?P<bare>\S{4,}+)$"
)
_PLACEHOLDER = re.compile(
    r"^[{\[\\/~.]|^[$%][a-z_]+%?$|^\*+$|[)}\],]$|example|your|change|xxx|\.\.\.|://"
    r"|^(?:true|false|null|none|pass(?:word)?|secret)$"
)
_LINE_OF_SETTINGS = re.compile(r"""\s*(?:[\[\]{}<"]|(?:export |set )?[\w.:/@-]+\s*=|\w+://\S+$)""")
# Only the name tells YAML's "password: ..." from a note's.
_NAME_OF_SETTINGS = re.compile(r".*\.(?:ya?ml|conf|cfg|cnf|ini|toml|properties)|[^.]*(?:rc|config)")
_LINE_OF_LOGIN = re.compile(
    r"\s*(?:machine \S+\s+login \S+\s+password \S+"  # .netrc
    r"|[\w.*-]+:(?:\d{4,5}|\*):[\w*-]+:[\w-]+:\S+$"  # .pgpass
    r"|[\w.-]+:\$(?:\d|2[aby]|y|apr1)\$\S{20})"  # shadow and htpasswd
)
_PASSWORD_COLUMN = re.compile(
    r"(?:login[_ ])?(?:passwor[dt]|pwd|kennwort|mot de passe|contraseña|senha|wachtwoord)"
    r"|secret access key"
)
_ACCOUNT_COLUMN = re.compile(
    r"(?:login[_ ])?(?:user ?(?:name|id)?|login|name|ur[il]|(?:web ?)?site|account|e-?mail|title"
    r"|benutzer(?:name)?|identifiant|usuario|access key id)"
)
_PASSWORD_LINE = re.compile(r"(?:[-|] )?password(?::| \|) ?\S+[ |]*")
_FIRST_LINES, _LONGEST_HEADER, _PASSWORDS_IN_A_LIST, _RANDOM_LETTERS = 200, 500, 3, 20


def secret_by_name(path: PurePath) -> str | None:
    """Why the file is left out, as the end of a sentence about it."""
    kinds = (kind for kind, name in _BY_NAME.items() if name.fullmatch(path.name.lower()))
    return _reason("by its name, it may hold", next(kinds, None))


def secret_in(path: PurePath, text: str) -> str | None:
    kinds = (kind for kind, mark in _BY_MARK if any(map(_is_varied, mark.findall(text))))
    return _reason("it seems to hold", next(kinds, None) or _kind_by_lines(path, text.lower()))


def _reason(how: str, kind: str | None) -> str | None:
    return kind and f"{how} {kind}. To index it even so, add it with --with-secrets"


def _kind_by_lines(path: PurePath, text: str) -> str | None:
    lines = text.splitlines()
    first = [line for line in lines[:_FIRST_LINES] if line.strip()[:1] not in "#;"]
    if first and _LINE_OF_LOGIN.match(" ".join(first[:3]) if "machine" in first[0] else first[0]):
        return _CREDENTIALS
    telling = list(filter(_TELLING.search, lines))
    passwords = set(filter(_PASSWORD_LINE.fullmatch, telling))
    if len(passwords) >= _PASSWORDS_IN_A_LIST or any(map(_is_header_of_passwords, telling)):
        return _PASSWORDS
    settings = sum(1 for line in first if _LINE_OF_SETTINGS.match(line))
    is_settings = settings >= 0.8 * len(first) or _NAME_OF_SETTINGS.fullmatch(path.name.lower())
    for match in _SETTING.finditer("\n".join(telling)):
        value = match["value"] or match["in_address"] or match["bare"]
        if not _PLACEHOLDER.search(value) and (is_settings or _is_random(value)):
            return _CREDENTIALS
    return None


def _is_header_of_passwords(line: str) -> bool:
    if len(line) > _LONGEST_HEADER:
        return False
    cells = [cell.strip(' "*') for cell in re.split(r"[|\t]|[,;](?! )", line)]
    return all(any(map(each.fullmatch, cells)) for each in (_PASSWORD_COLUMN, _ACCOUNT_COLUMN))


def _is_random(value: str) -> bool:
    """Letters and digits take turns in a key that a machine made, and not in words."""
    return len(value) >= _RANDOM_LETTERS and len(re.findall(r"\d[a-z]", value)) >= 3


def _is_varied(mark: str) -> bool:
    """A manual shows a token as xxxxxxxx."""
    return not re.search(r"([xX0*])\1{11}", mark)
