"""What is wrong with a setting, before it is known where the setting came from."""

from eagle_tui.errors import UsageError


class SettingError(UsageError):
    """A setting's name or value cannot be used."""
