"""Seals a run before its first request, or checks that a resumed run is still the sealed one."""

import time

from cardprobe import __version__
from cardprobe.config import Config
from cardprobe.errors import InputError
from cardprobe.jsontext import Json
from cardprobe.rule.seal import (
    INTERPRETATIONS,
    PARAMETERS,
    RULE_ID,
    SETTING_OF,
    parameter_deviations,
)
from cardprobe.store.asks import AskLog
from cardprobe.store.card_sources import adopt_main_frame
from cardprobe.store.frames import SAMPLE_A, SAMPLE_B, CardSource, Frame
from cardprobe.store.jsonfiles import write_json
from cardprobe.store.run import FORMAT, SEAL, Run
from cardprobe.text import timestamp
from cardprobe.urls import host_of


def seal_run(
    run: Run,
    config: Config,
    cards: CardSource | None,
    cards_b: CardSource | None,
    valid_only: bool | None,
) -> None:
    journal, asks = run.journal, AskLog(run.journal)
    with journal.transaction():
        seal = journal.fact("seal")
        frame = adopt_main_frame(run, cards, valid_only=valid_only)
        frame_b = Frame(journal, SAMPLE_B)
        if cards_b and seal and seal[SAMPLE_B] is None:
            raise InputError(f"{run.path} was sealed without cards_b; choose another run folder")
        if cards_b:
            frame_b.adopt(cards_b, run, leave_out=frame.digests())
        if seal is None:
            journal.set_fact("seal", seal := _new_seal(config, frame, frame_b))
            asks.add_conditions(*_conditions(config))
            asks.plan([frame.urls(), frame_b.urls()])
        _refuse_other_parameters(run, seal["rule"]["parameters"], _parameters(config))
        if urls := asks.unfinished_urls():
            config.require_contact(map(host_of, urls))
            asks.add_conditions(*_conditions(config))
            if seal["cardprobe"] != __version__:
                asks.add_conditions(f"cardprobe {__version__} went on with another's run")
    frame.copy_into(run)
    if frame_b.description:
        frame_b.copy_into(run)
    write_json(run.path / SEAL, seal)


def _new_seal(config: Config, frame: Frame, frame_b: Frame) -> Json:
    parameters = _parameters(config)
    return {
        "format": FORMAT,
        "cardprobe": __version__,
        "sealed_at": timestamp(time.time()),
        "rule": {"id": RULE_ID, "parameters": parameters, "interpretations": INTERPRETATIONS},
        "deviations": [*parameter_deviations(parameters), *_conditions(config)],
        "user_agent": config.user_agent,
        "frame": frame.description,
        "frame_b": frame_b.description,
        SAMPLE_A: frame.digests(),
        SAMPLE_B: frame_b.digests() if frame_b.description else None,
    }


def _parameters(config: Config) -> Json:
    return PARAMETERS | {
        "timeout_seconds": config.download_timeout,
        "max_body_bytes": config.download_maxsize,
        "retry_seconds": config.retry_seconds,
    }


def _conditions(config: Config) -> list[str]:
    """Unlike the parameters, these may change between the sittings of one run. All are listed."""
    conditions = [
        (config.connect_to, "CARDPROBE_CONNECT_TO sent every connection to one address"),
        (config.allow_private, "CARDPROBE_ALLOW_PRIVATE turned the address guard off"),
        (config.ca_file, "CARDPROBE_CA_FILE replaced the system's trust store"),
        (config.robotstxt_obey, "ROBOTSTXT_OBEY read robots.txt and the DNS opt-out first"),
        (config.proxy, "CARDPROBE_PROXY sent the requests through a proxy"),
    ]
    return sorted(text for applies, text in conditions if applies)


def _refuse_other_parameters(run: Run, sealed: Json, asked: Json) -> None:
    for name, setting in SETTING_OF.items():
        if sealed[name] != asked[name]:
            raise InputError(
                f"{run.path} was sealed with {setting}={sealed[name]}, not {asked[name]}; "
                "go on with the same value, or choose another run folder"
            )
