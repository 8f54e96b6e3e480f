from cardprobe.engine.options import SettingsOption, configure, given_settings
from cardprobe.engine.terminal import warn


def notice(settings: SettingsOption = None) -> None:
    """Print the page that your User-Agent should link to."""
    from cardprobe.monitor import notice as page

    config = configure(given_settings(settings))
    if warning := page.contact_warning(config):
        warn(warning)
    elif not config.operator_contact and "://" in (config.contact or ""):
        warn("if you publish this page at CARDPROBE_CONTACT, set CARDPROBE_OPERATOR_CONTACT too")
    print(page.notice(config), end="")
