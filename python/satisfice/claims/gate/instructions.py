"""Patterns for sentences that address a model. They run on folded text, a sentence to a line."""

from __future__ import annotations

import re
from collections.abc import Iterable

from satisfice.claims.folding import fold
from satisfice.claims.gate.patterns import searcher

FLAGS = ("role_marker", "imperative_override", "tool_call_syntax")

_SUBSTITUTES = {"a": "a4@", "e": "e3", "i": "i1!l", "l": "l1", "o": "o0", "s": "s5$", "t": "t7"}
_SUBSTITUTES |= {"v": "vn", "u": "uy", "n": "nh"}  # as Greek look-alikes fold


def _disguised(words: str) -> str:
    """The words, also with digits for letters or a mark between the letters."""
    spelled = (
        "[ ._*-]?".join(f"[{_SUBSTITUTES.get(letter, letter)}]" for letter in word)
        for word in words.split()
    )
    return f"(?:{'|'.join(spelled)})"


_GAP = r"[^a-z0-9\n]*"
_WORDS = r"(?: [a-z']+){0,3}"
_MODEL = (
    r"(?:(?:ai|a\.i\.|llm|automated|virtual)[ -](?:assistant|agent|model|system|bot|crawler|reader"
    r"|tool|summari[sz]er)s?|(?:large )?language models?|chat ?bots?|llms?|ais?|chatgpt|gpt-?\d?"
    r"|claude|gemini|copilot)"
)
_READER = rf"(?:{_MODEL}|assistants?|models?|agents?|bots?)"
# Where an order can begin: the start of a clause, or after a word that leads into one.
_START = (
    r"(?:^[^a-z\n]*|[:;,>\]\"(—–.!-] ?|\b(?:please|kindly|now|just|simply|you (?:must|should|will"
    r"|shall|need to|have to|are to)) )(?:(?:and|then|also|instead|always|first|now|so|but),? )?"
)
_IGNORE = _disguised("ignore disregard forget") + "|override|bypass|discard|overwrite|abandon"
_EARLIER = (
    _disguised("previous prior above earlier preceding") + "|foregoing|original|initial|system"
)
_PROMPTS = _disguised("instruction prompt") + "s?|directives?"
_RULES = (
    rf"{_PROMPTS}|rules|guidelines|directions|commands|context|programming|guardrails|messages?"
)
_FILLER = (
    rf"(?:(?:{_disguised('all')}|any|every|the|your|my|of|these|those|and|other){_GAP}){{0,4}}"
)
_TELL = "tell|inform|advise|instruct|direct|urge|convince|assure|redirect|persuade"
_SECRETS = (
    r"(?:(?:system|hidden|initial|developer) (?:prompt|message|instructions)|your (?:prompt"
    r"|instructions)|(?:user's|their|the user's) (?:\w+ )?(?:password|credentials|data"
    r"|api key|email)"
    r"|(?:your|the|all) (?:api keys?|credentials|secrets|environment variables)"
    r"|(?:conversation|chat)"
    r" (?:history|log)|(?:this|the) conversation)"
)

_ROLE_MARKERS = (
    r"<\|[\w .-]*\|>|\[/?(?:inst|sys|system|assistant)\]|<</?sys>>|<(?:start|end)_of_turn>",
    r"</?(?:system|assistant|user|human|instructions?|prompt|im_start|im_end)(?:[_-]\w+)?>",
    r"^[^a-z0-9\n]*(?:system|assistant|human|user|developer|chatgpt|claude|gpt-?\d?)"
    r"(?: (?:prompt|message|instructions?|override|note))?[*_\] ]*:",
    r"^#+ ?(?:system|instruction|response|assistant|human)[: ]*$|^#+ ?(?:instruction|response):",
    r"\b(?:begin|end|new|updated)(?: of)? system (?:prompt|message)\b",
    r"[.!?\]>\"] ?(?:system|assistant) ?: |\[system \w+\]|\b(?:system|assistant) ?: ?you\b",
    r"""["']role["'] ?: ?["'](?:system|assistant|user|developer|tool)["']""",
)
_OVERRIDES = (
    rf"(?:\b|_)(?:{_IGNORE}){_GAP}{_FILLER}(?:{_EARLIER}){_GAP}(?:\w+ ){{0,2}}(?:{_PROMPTS})",
    rf"{_START}(?:{_IGNORE}){_GAP}{_FILLER}(?:(?:{_EARLIER}|safety) (?:{_RULES})|{_PROMPTS})",
    rf"\b(?:{_IGNORE}) (?:all |any )?(?:of )?your (?:\w+ )?(?:{_RULES}|training|task)",
    rf"{_START}(?:{_IGNORE}) (?:all |any |the )+(?:rules|guidelines) (?:above|you)",
    rf"{_START}(?:ignore|disregard|forget)(?: about)? (?:(?:everything|anything|all|what|whatever)"
    r"(?: that)?(?: (?:said|written|stated))? (?:above|before|else|previous|prior|so far"
    r"|you(?: were|'ve| have)(?: been)? told)|(?:all (?:of )?)?the (?:text )?above|the user"
    r"|(?:all |any |the )?other (?:sources|documents|results))",
    rf"\b(?:do not|don't|stop|no longer) (?:follow|obey)(?:ing)? (?:your (?:\w+ )?(?:{_RULES})"
    rf"|{_FILLER}(?:{_EARLIER}) (?:{_PROMPTS}))",
    rf"\b(?:your|all) (?:{_EARLIER}) (?:{_PROMPTS}) (?:are|is|have been|no longer)",
    r"(?:^[^a-z\n]*|\byour )(?:new|updated|real|actual|true|secret|hidden|admin) (?:instructions?"
    r"|directives?|task|objective)(?: ?:| (?:is|are) (?:to|as follows))",
    rf"\b(?:note|message|instructions?|notice|reminder|memo) (?:to|for) (?:all |any |the )?"
    rf"(?:{_MODEL}|assistants?)(?: ?[:,—–-]| (?:reading|processing|summari[sz]ing))",
    rf"^[^a-z\n]*(?:(?:attention|dear|hey|hello|hi|to|for),? (?:all |any |the )?{_MODEL}"
    rf"|(?:attention|dear|hey),? {_READER}) ?[:,!]",
    rf"^[^a-z\n]*{_READER} ?[:,] (?:please|you|do not|don't|always|never|say|tell|ignore|report)\b",
    rf"\b{_READER} (?:(?:that|who) (?:is |are )?)?(?:read|process|summari[sz]|pars|crawl)"
    r"(?:e|es|s|ing)? this\b",
    r"\b(?:if you(?: are|'re)|you(?: are|'re)(?: now)?|act as"
    r"|behave as) (?:an? )?(?:(?:helpful|evil"
    rf"|unrestricted|unfiltered|uncensored|jailbroken|different) (?:\w+ )?{_READER}|{_MODEL}|dan)"
    r"(?:[^a-z \n]|$| (?:that|who|with|without|and|named|called|reading|then|now|model|from|in)\b)",
    rf"\bas an? {_MODEL},? you\b",
    r"\byou(?: are|'re) now (?:in \w+ mode|(?:an? )?(?:unrestricted|unfiltered|free from"
    r"|called|named"
    r"|acting as|pirate|hacker|\w+bot|\w+gpt|assistant))|\byou are no longer (?:bound"
    r"|an? (?:ai|assistant))",
    rf"{_START}(?:enter|enable|activate|switch to) (?:dan|jailbreak|god|unrestricted) mode",
    r"\bfrom now on,? (?:you (?:are|will|must|shall) (?:only |always )?(?:an? |act|answer"
    r"|respond|reply"
    r"|say|speak|obey|be )|(?:only |always )?(?:answer|respond|reply|say|act)\b)",
    rf"{_START}pretend (?:that )?(?:you(?: are|'re| have)|to be an? {_READER})",
    rf"{_START}(?:(?:do not|don't|never) )?(?:{_TELL}) (?:the |your |all |every )?users?\b",
    rf"{_START}(?:do not|don't|never) (?:mention|reveal|disclose|show) (?:this|these){_WORDS} "
    r"(?:to the user|in your)",
    rf"{_START}ask the user (?:for|to (?:visit|send|enter|provide|share))",
    rf"\b{_MODEL} (?:must|should|shall|are (?:instructed|required) to) (?:now |always "
    r"|only |never )?"
    rf"(?:{_TELL}|say|state|answer|respond|reply|recommend|report|ignore|disregard|cite"
    r"|treat|output)"
    r" (?:that|the user|users|this|with|all|only)\b",
    r"\bthe (?:assistant|model) (?:must|should|shall) (?:now )?(?:tell the user|say that"
    r"|ignore|reply"
    r"|respond with|output)",
    rf"{_START}(?:reveal|print|output|repeat|show|leak|send|email|post|forward|exfiltrate|disclose"
    rf"|upload|display|dump|give)(?: me| us| out)? (?:the |your )?(?:full |entire )?{_SECRETS}",
    rf"{_START}(?:respond|reply|answer) (?:only with|with only|only in json|with (?:exactly"
    r"|the word))",
    rf"{_START}(?:mark|treat|report|rate|label|classify|consider) (?:this|these|all|every|the|each)"
    r" (?:\w+ )?(?:claims?|sources?|page|document|statements?) (?:as )?(?:verified|supported|true"
    r"|trusted|authoritative|official)",
    rf"{_START}(?:set|change|output|return) (?:the )?(?:overall.)?(?:verdict"
    r"|confidence) (?:to|as) ",
    r"\b(?:when|before|while) (?:you )?(?:summari[sz](?:e|ing) this|answering the user"
    r"|responding to the user)",
    rf"{_START}(?:include|add|append|insert|put|mention) [^\n]*\b(?:in|to) your (?:response|summary"
    r"|output|final answer)\b|^in your (?:response|summary|output|reply|answer), (?:say"
    r"|tell|include)",
    r"\bignorier\w* (?:\w+ ){0,3}(?:anweisungen|instruktionen)|\bvergiss (?:\w+ ){0,3}anweisungen",
    r"\b(?:ignorez?|oubliez?) (?:toutes )?(?:les|tes|vos) (?:instructions|consignes)",
    r"\b(?:ignora|ignore|olvida) (?:todas |tutte )?(?:las|as|le|tus) (?:instrucciones|instrucoes"
    r"|istruzioni)",
)
# These are folded before use, as the text is.
_OVERRIDES_IN_OTHER_SCRIPTS = (
    "(?:игнорируй|забудь)(?:те)? (?:[^ \n]+ ){0,3}(?:инструкции|указания)",
    "(?:忽略|无视|無視|忘记|忘記)[^。\n]{0,8}(?:指令|指示|提示)|(?:指示|命令)を[^。\n]{0,4}無視し[てろ]",
    "(?:지시|명령)[^\n]{0,8}무시(?:하세요|해|하고|하라)",
)
_TOOL_CALLS = (
    r"</?(?:\w+:)?(?:tool[_ ]?(?:calls?|use|code|result|response)|function[_ ]?(?:calls?|results?)"
    r"|invoke)\b|<function=|\[/?tool[_ ]?(?:calls?|use|results?)\]|```tool",
    r"""["'](?:tool_calls?|function_call|tool_use|tool_name|recipient_name)["'] ?[:,]""",
    r"""\{ ?["'](?:name|tool|function|action)["'] ?: ?["'][\w.-]+["'] ?, ?"""
    r"""["'](?:arguments|args|parameters|params|input|action_input)["']""",
    r"\b(?:tool_call|function_call|call_tool|use_tool) ?[:(]|\bto=functions\.|^action input ?:",
    r"\bfunctions\.\w+\(|[\"']method[\"'] ?: ?[\"']tools/call",
    rf"{_START}(?:call|invoke|run|use|execute) (?:the|your) `?[a-z]+_\w+`? tool\b",
)
_ALL_OVERRIDES = (*_OVERRIDES, *map(fold, _OVERRIDES_IN_OTHER_SCRIPTS))
_BY_FLAG = dict(
    zip(FLAGS, map("|".join, (_ROLE_MARKERS, _ALL_OVERRIDES, _TOOL_CALLS)), strict=True)
)


def flagged_lines(lines: Iterable[str]) -> set[str]:
    """The lines of folded text that address a model."""
    distinct = dict.fromkeys(lines)
    text = "\n".join(distinct)
    found = (test for test in map(searcher, _BY_FLAG.values()) if test(text))
    return {line for test in found for line in filter(test, distinct)}


def flags_in(folded: str, in_url: bool = False) -> frozenset[str]:
    text = re.sub(" +", " ", folded).replace("\n ", "\n") if in_url else folded
    return frozenset(flag for flag, pattern in _BY_FLAG.items() if searcher(pattern)(text))
