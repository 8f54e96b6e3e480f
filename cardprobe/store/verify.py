"""Recomputes a run from its published files alone, and stops at the first difference."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cardprobe.analysis import live
from cardprobe.digest import canonical_digest
from cardprobe.errors import InputError
from cardprobe.jsontext import Json, parse_json
from cardprobe.rule import archive
from cardprobe.rule.card import CardUrls, card_urls
from cardprobe.rule.record import judged_fields
from cardprobe.rule.reply import classify
from cardprobe.rule.seal import PARAMETERS, RULE_ID, SETTING_OF
from cardprobe.rule.tally import Conduct, Frame, standing_answers, tally
from cardprobe.store.frames import SAMPLE_A, SAMPLE_B, read_card_file
from cardprobe.store.journal import JOURNAL_FILE
from cardprobe.store.run import CAPTURES, ENDPOINTS, FORMAT, REPLIES, SEAL, VERDICT
from cardprobe.text import epoch_of
from cardprobe.wire import reply_of

WRONG_SHAPE = (KeyError, TypeError, ValueError, AttributeError, IndexError)

_CLOCK_GRAIN = 0.002


class Difference(Exception):
    pass


class Unfinished(Exception):
    pass


@dataclass(frozen=True)
class Verified:
    verdict: Json
    digest: str
    """Of the seal, and so of every card; of the replies; and of the verdict."""


def verify(folder: Path) -> Verified:
    if not (folder / VERDICT).exists():
        if (folder / SEAL).exists() or (folder / JOURNAL_FILE).exists():
            raise Unfinished(f"{folder} has no {VERDICT} yet; finish the run first")
        raise InputError(f"{folder} is not a run folder: it has no {SEAL}")
    try:
        return _verify(folder)
    except FileNotFoundError as error:
        raise Difference(f"{Path(error.filename).name} is missing") from None
    except OSError as error:
        raise InputError(f"can't read {error.filename}: {error.strerror}") from None
    except WRONG_SHAPE as error:
        raise Difference(f"{SEAL} or {VERDICT} has lost its shape: {error!r}") from None


def _verify(folder: Path) -> Verified:
    verdict, seal = _document(folder / VERDICT), _document(folder / SEAL)
    parameters = seal["rule"]["parameters"]
    fixed = {name: value for name, value in PARAMETERS.items() if name not in SETTING_OF}
    _expect(SEAL, seal["rule"], {"id": RULE_ID})
    _expect(SEAL, parameters, fixed)
    cards = _sealed_cards(folder / SAMPLE_A, seal[SAMPLE_A])
    cards_b = None if seal[SAMPLE_B] is None else _sealed_cards(folder / SAMPLE_B, seal[SAMPLE_B])
    replies = _checked_replies(folder / REPLIES, {**cards, **(cards_b or {})}, parameters)
    answers = standing_answers(replies)
    summary = verdict["archive"]
    extras = [CAPTURES] * bool(summary) + [ENDPOINTS] * bool(verdict["live"])
    digests = {name: _digest(folder / name) for name in (SEAL, REPLIES, *extras)}
    for name, digest in digests.items():
        if digest != verdict["digests"][name]:
            raise Difference(f"{name} does not match its digest in {VERDICT}")
    conduct = Conduct(verdict["self_check"], **verdict["conduct"])
    if both := answers.keys() & conduct.opted_out:
        raise Difference(f"{VERDICT}: {min(both)} is listed as opted out, but has an answer")
    recomputed = tally(parameters, cards, cards_b, answers, conduct)
    _expect(VERDICT, verdict, recomputed)
    if dropped := set(seal["deviations"]) - set(verdict["deviations"]):
        raise Difference(f"{VERDICT} leaves out a deviation of {SEAL}: {min(dropped)}")
    if summary:
        captures = [line for _, line in _lines(folder / CAPTURES)]
        if sorted(line["domain"] for line in captures) != sorted(cards):
            raise Difference(f"{CAPTURES} does not have one line for each sealed card")
        _expect(VERDICT, verdict, {"archive": archive.sum_up(captures, summary["cutoff"])})
    if verdict["live"]:
        endpoints = (line for _, line in _lines(folder / ENDPOINTS))
        _expect(VERDICT, verdict, {"live": live.sum_up(cards, endpoints)})
    # The Archive and the live reading may be added later, and must not change a published digest.
    sealed = {SEAL: digests[SEAL], REPLIES: digests[REPLIES], VERDICT: recomputed}
    return Verified(verdict, canonical_digest(sealed))


def _sealed_cards(folder: Path, digests: dict[str, str]) -> dict[str, CardUrls]:
    cards = {}
    for domain, digest in digests.items():
        name = f"{folder.name}/{domain}.json"
        if Path(domain).name != domain:
            raise Difference(f"{SEAL}: {domain} is not a domain")
        body = read_card_file(folder / f"{domain}.json")
        if body is None:
            raise Difference(f"{name} is missing")
        if hashlib.sha256(body).hexdigest() != digest:
            raise Difference(f"{name} does not match its digest in {SEAL}")
        cards[domain] = card_urls(body)
    return cards


def _checked_replies(path: Path, cards: Frame, parameters: Json) -> Iterator[Json]:
    domains = defaultdict(list)
    for domain, card in sorted(cards.items()):
        for url in card.urls:
            domains[url].append(domain)
    earlier: dict[str, tuple[bool, float]] = {}
    for where, line in _lines(path):
        try:
            url, at = line["url"], epoch_of(line["at"])
            where += f" ({url})"
            if url not in domains:
                raise Difference(f"{where}: no sealed card names this URL")
            was_final, first_at = earlier.get(url, (False, None))
            if was_final:
                raise Difference(f"{where}: asked again after its final answer")
            if first_at and at - first_at < parameters["retry_seconds"] - _CLOCK_GRAIN:
                raise Difference(f"{where}: asked again after only {at - first_at:.1f} s")
            attempt = 2 if url in earlier else 1
            judged = judged_fields(classify(reply_of(line)), attempt)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise Difference(f"{where} is not a reply: {error!r}") from None
        _expect(where, line, {"attempt": attempt, "domains": domains[url], **judged})
        earlier[url] = line["final"], at
        yield line


def _expect(where: str, recorded: Json, recomputed: Json) -> None:
    for key, value in recomputed.items():
        if key not in recorded:
            raise Difference(f"{where}: {key} is missing")
        if recorded[key] != value:
            said, found = json.dumps(recorded[key]), json.dumps(value)
            raise Difference(f"{where}: {key} is {said[:200]}, but should be {found[:200]}")


def _document(path: Path) -> Json:
    document = _parse(path.name, path.read_bytes())
    if document["format"] > FORMAT:
        raise InputError(f"{path} has format {document['format']}, from a newer cardprobe")
    return document


def _lines(path: Path) -> Iterator[tuple[str, Json]]:
    with path.open("rb") as file:
        for number, raw in enumerate(file, 1):
            where = f"{path.name} line {number}"
            yield where, _parse(where, raw)


def _parse(where: str, raw: bytes) -> Json:
    try:
        value = parse_json(raw.decode())
    except ValueError as error:
        raise Difference(f"{where} is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise Difference(f"{where} is not a JSON object")
    return value


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
