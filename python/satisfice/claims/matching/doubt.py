"""Signs that a sentence does not itself assert what its words say."""

from __future__ import annotations

import re
from functools import lru_cache

from satisfice.claims.matching.tokens import NEG, Token
from satisfice.claims.matching.vocabulary import words

# Any of these, anywhere in a sentence and not in the claim, withholds its support.
_HEDGES = words(
    """if unless whether suppose supposing assuming imagine hypothetical hypothetically provided
    allegedly alleged allege alleges allegation allegations reportedly supposedly purportedly
    apparently ostensibly rumour rumours rumoured rumor rumors rumored hearsay gossip unconfirmed
    unverified unproven unsubstantiated unfounded baseless claim claims claimed claiming speculation
    speculate speculated conspiracy legend legends folklore satire satirical parody joke joking
    kidding viral perhaps maybe possibly probably presumably doubtful unclear hypothesis assumption
    belief misleading disinformation misinformation disputed contested prediction wrongly falsely
    mistakenly erroneously incorrectly retracted outdated anonymous unnamed fake scam scammers
    hoaxers trolls theorists earthers deniers lawsuit accused accuses accusation correction dispute
    disputes doubt doubts believe believes think thinks flawed discredited notion dismissed
    dismiss"""
)
_DENIALS = words(
    """false untrue myth myths hoax misconception debunked debunk debunks disproved disproven
    refuted incorrect inaccurate wrong nonsense fabricated lie lies lied denied denies deny denying
    denial mistaken erroneous bogus"""
)
_NOT_TRUE = re.compile(
    r"(?:\bnot|n't|\bnever) (?:\w+ )?(?:true|correct|accurate|the case|so\b|confirmed"
    r"|verified|proven)"
    r"|\bno (?:\w+ )?(?:evidence|proof|truth|basis|sign|record|indication)|\bfake news"
    r"|^(?:had|were|should) (?!you)|^(?:is|are|was|were|does|did|do|has|have|why|how|what) "
    r"|^(?:question|q|fiction|goal|aim|target|plan|forecast|opinion|example|quiz|fake|error) ?:"
    r"|\bno.one\b|\b(?:earlier|previous) version|\b(?:on|via) social media|n't (?:it|he"
    r"|she|they)\W*$"
    r"|\blet(?: us|'s) say|\bused to (?:say|teach|tell)"
    r"|\bat (?:best|worst)\b|^search results"
    r"|\b(?:is|was) (?:an error|a mistake)|\b(?:only|even) when\b|\bas long as\b"
    r"|\bin case\b|\bcontrary to\b[^,]*$"
)
_LIES_SOMEWHERE = re.compile(
    r"(?<! a)(?<! the)(?<! are)(?<! of) lies? (?:on the|in|at|near|between|along|within|\d)\b"
)
_VERDICT = (
    r"(?:\w+ly |all |just |of course )?(?:false|untrue|wrong|incorrect|inaccurate|nonsense|a myth"
    r"|a lie|a hoax|fake|not (?:\w+ )?(?:true|correct|accurate|the case)|debunked"
    r"|disproved|refuted)"
)
_IS = r"(?:is|was|are|were|'s|has been|have been|turned out to be|proved)"
# "The claim that ... is false", and "Myth: ...".
_FRAMED_DENIAL = re.compile(
    r"(?:the |any )?(?:\w+ )?(?:claim|idea|notion|belief|rumou?r|report|statement"
    r"|assertion|story)s?"
    rf" that (?P<a>.+?),? {_IS} {_VERDICT}\b[^?]*$"
    r"|(?:(?!\bno|n't|\bnever|\bif )[^?])*? (?:disproved|debunked"
    r"|refuted) the \w+ that (?P<d>[^?,]+)$"
    rf"|(?:myth|false|untrue|not true|misconception|hoax)(?: #?\d+)? ?[:–—-] (?P<b>[^?]+)$"
    rf"|(?P<c>[^?]+?) ?[,;–—-]+ (?:but |though |although )?(?:which|this|that) {_IS} {_VERDICT}\W*$"
)
_REBUTTAL = re.compile(
    r"\W*(?:(?:but|however|actually|in fact|sadly|of course|yet|except|no),? )*"
    rf"(?:(?:this|that|it|these|those|the)(?: \w+){{0,2}}?(?:, however,)? ?{_IS}(?:,? however,)? "
    rf"?(?:{_VERDICT}|n't (?:true|correct|the case))\b"
    rf"|(?:(?:verdict|rating|fact.check|answer) ?: )?(?:mostly )?(?:{_VERDICT}|myth|not so"
    r"|nope)\W*$)"
)
_RETRACTION = re.compile(
    r"\W*(?:or so |just kidding|(?:but )?(?:at least,? )?(?:that|so) (?:is|'s|was|goes|say)s? "
    r"(?:what|the (?:claim|story|rumou?r))|(?:but )?(?:it|they|he|she) (?:is|was|are|does|did|has)"
    r"(?: not|n't)\W*$|.{0,60}\b(?:den(?:y|ies|ied)|dispute[sd]?|retracted) (?:this|that"
    r"|it|the \w+)\W*$"
    r"|.{0,60}\b(?:(?:debunk|disprove|refute|dismiss|reject)\w* (?:this|that|it)\b|from the truth)"
    r"|(?:this|that|the) (?:claim|rumou?r|myth|allegation)\b|(?:fact|truth|reality) ?:)"
)
_DOUBTFUL_HEADING = re.compile(
    r"\W*(?:(?:the|a|common|popular|top|\d+) )*(?:myths?|claims?|rumou?rs?|misconceptions?|false"
    r"(?: claims?| statements?)?|fiction|hoax(?:es)?|true or false)(?: #?\d+| about .{1,60})?\W*$"
    r"|.{0,40}\b(?:following|below|these)\b.{0,40}\b(?:false|untrue|myths|not true)\W*$"
    r"|.{0,200}\b(?:false|untrue|myths?|lies|rumou?rs|claims?|not true)\b[^.:]{0,40}:\W*$"
)

_FACT_HEADING = re.compile(r"\W*(?:the )?(?:facts?|truth|reality)(?: ?:|\W*$)")
_DOUBTFUL_TITLE = re.compile(
    r"\b(?:myths?|hoax(?:es)?|satire|parody|rumou?rs?|misconceptions?|debunk\w*|true or false"
    r"|fake news|april fools?|conspiracy)\b"
)
# How many sentences a heading is taken to govern.
HEADING_REACH = 10

# Other languages get no grammar, only these words, which withhold support in the same way.
FOREIGN_NEGATORS = words(
    """nicht kein keine keinen keiner nie niemals ne pas jamais aucun aucune non no nunca jamas nao
    mai niet geen nooit inte ikke ej ei nem nu degil tidak bukan khong не нет никогда ні δεν όχι μην
    لا ليس ليست لم لن غير نیست לא אינו אינה אין नहीं न না 不 没 沒 未 非 ไม่ 안 못"""
)
_FOREIGN_HEDGES = words(
    """falsch angeblich gerucht mythos wenn falls ob vielleicht behauptet behaupten bestreitet faux
    fausse rumeur mythe si pretend pretendent dement falso falsa mito rumor supuestamente niega
    quizas forse boato onwaar falsz nieprawda yanlis yalan ложь неправда неверно миф якобы если ли
    слухи слухам возможно опроверг опровергли ошибочно ψέμα αν كاذب خطأ إذا هل يزعم אם שקר अगर
    गलत झूठ क्या glauben glaubt meinen denken legende luge soll pensent croient croit mensonge
    creen cree piensan mentira bulo credono pensano bugia acreditam geloven uwazaja считают думают
    верят полагают утверждают фейк"""
)
_UNSPACED_DOUBT = re.compile(
    "[不没沒未否假谣謠吗嗎若嘘噂]|[并並绝絕]非|[无無][证證法]|如果|[据據][说說传傳称稱]|[传傳][闻聞言]"
    "|[认認以][为為]|相信|可能|也[许許]|[错錯][误誤]|以[上下]|ない|なかっ|ません|誤り|間違|デマ|らしい|かもしれ|もし|たら|なら"
    "|か[。]?$|않|아니|아닙|없|거짓|소문|ไม่|เท็จ|ข่าวลือ|ถ้า|หาก|ไหม"
)
FOREIGN_WORDS = words(
    """der das ist und von ein eine hat dass im le la les est et des du une que el los las es del
    una y il di che um uma com het een van och ar er og av jest yang dan adalah bir ve se"""
)


def doubts(folded: str, tokens: list[Token], foreign: bool) -> set[str]:
    """Each sign of doubt in the sentence. Those that the claim has too do not count."""
    lows = [token.low for token in tokens if not token.capital or not _in_name(tokens, token)]
    found = set(_HEDGES.intersection(lows)) | (_DENIALS.intersection(lows))
    if "no doubt" in folded:
        found.discard("doubt")
    if found & {"lie", "lies"} and _LIES_SOMEWHERE.search(folded):
        found -= {"lie", "lies"}
    if "?" in folded:
        found.add("?")
    if sign := _NOT_TRUE.search(folded):
        found.add(sign[0])
    if any(t.tag == NEG or t.low == "not" for token in tokens for t in token.aside or ()):
        found.add("(not)")
    if foreign:
        found |= _FOREIGN_HEDGES.intersection(token.low for token in tokens)
    return found


def _in_name(tokens: list[Token], token: Token) -> bool:
    """Whether a capitalised word is part of a name inside a sentence, as in John Legend."""
    if token.low not in _HEDGES and token.low not in _DENIALS:
        return False
    place = next(n for n, other in enumerate(tokens) if other is token)
    followed = place + 1 < len(tokens) and tokens[place + 1].text.islower()
    return place > 0 and tokens[place - 1].capital and followed


def is_denial(sign: str) -> bool:
    """Whether the sign is one that the grammar may have understood as a denial."""
    return sign in _DENIALS or sign.startswith(("not ", "n't "))


def unspaced_doubts(text: str) -> int:
    return 0 if text.isascii() else len(_UNSPACED_DOUBT.findall(text))


def denied_part(folded: str) -> tuple[int, int] | None:
    """Where the sentence quotes a statement only to call it false."""
    found = _FRAMED_DENIAL.match(folded)
    return found.span(found.lastgroup) if found and found.lastgroup else None


def is_rebuttal(folded: str) -> bool:
    """Whether this sentence calls the one before it false."""
    return _REBUTTAL.match(folded[:300]) is not None


def is_doubted_by(before: list[str], line: str, after: str) -> bool:
    """Whether a sentence's neighbours show that the page does not stand behind it."""
    if _RETRACTION.match(after[:300]):
        return True
    for earlier in (line, *reversed(before)):
        if _FACT_HEADING.match(earlier):
            return False
        if earlier is not line and _is_doubtful_heading(earlier[-300:]):
            return True
    return False


@lru_cache(maxsize=4096)
def _is_doubtful_heading(line: str) -> bool:
    return _DOUBTFUL_HEADING.match(line) is not None


def is_doubted_by_title(title: str, line: str) -> bool:
    """A page about myths states them too, so only what it marks as fact is taken from it."""
    return bool(_DOUBTFUL_TITLE.search(title)) and not _FACT_HEADING.match(line)
