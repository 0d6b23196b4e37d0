"""The English words that the grammar rules know by name."""

from __future__ import annotations

from satisfice.claims.matching.inflection import verb_stem


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def is_person(noun: str) -> bool:
    """A guess from the ending, which also takes in "tower" and "printer"."""
    return noun in _PEOPLE or noun.endswith(_PERSON_ENDINGS)


def is_adjective(word: str) -> bool:
    """A guess, mostly from the ending."""
    return word in RELATIVE or word.endswith(("ous", "ive", "ful", "able", "less", "atic", "onal"))


def stems(text: str) -> frozenset[str]:
    return frozenset(map(verb_stem, text.split()))


ARTICLES = words("a an the this these those")
POSSESSIVES = words("its his her their")
PRONOUNS = words("it he she they we i you him them")
BE = words("is are was were be been being am")
HAVE = words("has have had having")
DO = words("do does did")
MODALS = {
    **dict.fromkeys(("will", "shall", "wo"), "will"),
    **dict.fromkeys(("may", "might"), "may"),
    **dict.fromkeys(("can", "ca"), "can"),
    **{word: word for word in ("could", "must", "should", "would")},
}
NEGATORS = words("not never n't no neither nor none nobody nothing nowhere")
SUBORDINATORS = words(
    "whenever but while whilst whereas although though because when where so whose whom"
)
PARTICLES = words("up down off out away back")
# What follows one of these belongs to another event or thing than the clause's own.
BARRIERS = words(
    """after before despite without unlike like except than instead rather versus vs following
    including amid since about against beyond besides excluding pending regarding concerning"""
)
PREPOSITIONS = BARRIERS | words(
    """of in on at by for from to with as into onto over under between among across through
    throughout during until till within near around outside inside above below behind via per
    according toward towards upon along alongside beneath underneath beside amongst atop"""
)

# Adverbs that add nothing a claim could need.
EMPTY_ADVERBS = words(
    """also indeed actually really now currently presently already just then however meanwhile
    moreover furthermore therefore thus nevertheless still yet subsequently finally eventually
    ultimately certainly definitely clearly exactly precisely both itself ever"""
)
# Adverbs that leave a statement true when they are left out. Any other adverb must be in the claim.
SAFE_ADVERBS = EMPTY_ADVERBS | words(
    """officially formally successfully narrowly easily comfortably unanimously recently quickly
    slowly rapidly sharply steadily slightly significantly substantially strongly heavily highly
    widely fully completely entirely directly publicly immediately suddenly peacefully again later
    first soon always very originally permanently legally famously notably greatly extremely best
    better well commonly professionally popularly decisively convincingly unexpectedly dramatically
    safely abruptly quietly promptly duly newly only solely exclusively primarily co overnight
    plainly simply mainly mostly largely chiefly personally naturally extensively regularly
    consistently repeatedly worldwide globally overall altogether badly severely seriously wholly
    jointly independently privately internationally nationally locally critically commercially
    closely deeply firmly gradually swiftly instantly frequently continuously annually actively
    prominently posthumously simultaneously respectively additionally consequently notoriously
    especially particularly specifically predominantly principally overwhelmingly fatally secretly
    openly voluntarily collectively digitally theatrically fiercely modestly considerably"""
)
ADVERBS = (SAFE_ADVERBS - words("first best better well co")) | words(
    "once almost nearly perhaps maybe often sometimes seldom longer together anymore twice"
)
# Words that are adverbs before a verb and adjectives before a noun.
ADVERBS_BEFORE_VERBS = words("first last best better well long even all each")
NOT_ADVERBS = words(
    """family supply assembly rally ally monopoly anomaly early daily weekly monthly quarterly
    yearly friendly deadly costly elderly holy ugly lovely lonely silly jelly belly fly apply rely
    reply imply comply multiply butterfly italy july sicily"""
)

# A "former mayor" is no mayor, and a "toy gun" no gun.
PRIVATIVES = words(
    """former ex fake false non anti vice deputy assistant associate acting interim semi pseudo
    quasi co pre post pro un sub alleged supposed suspected purported so called self would potential
    possible probable likely unlikely prospective future aspiring proposed planned expected
    projected estimated predicted forecast intended presumed apparent imaginary fictional fictitious
    mock toy model replica counterfeit imitation artificial virtual honorary shadow retired outgoing
    incoming previous past onetime erstwhile failed attempted cancelled canceled defunct less least
    too half near almost nearly few fewer little zero no not never neither none step foster
    candidate nominee wannabe junior trainee partial part once rival more sometimes perhaps maybe
    seldom draft simulated phantom bogus sham forged dummy disputed"""
)
# These take the word before them: a "sugar-free syrup" is no sugar syrup.
BINDING = words("born based speaking free like style themed")
PAST_ROLES = words("former ex retired onetime erstwhile defunct")
# "A large problem" need not be large, nor "an old friend" old.
RELATIVE = words(
    """large small big little high low old new good bad great heavy light free long short fast slow
    major minor hard soft real young early late huge tiny strong weak poor rich deep safe dangerous
    open close hot cold fresh clean"""
)
# "A form of dance" is a dance.
SORTS = words("form type kind sort genre style species breed variety genus")
# With one of these, every other word of the phrase limits the field: "the tallest wooden tower".
RANKING_WORDS = words("first last only sole best worst most least top main final next debut")
NOT_SUPERLATIVES = words(
    "west forest interest protest contest request harvest guest priest honest modest arrest chest"
)
# "South Sudan" is not Sudan.
NAME_PREFIXES = words(
    """new old north south east west northern southern eastern western central upper lower little
    great greater equatorial papua inner outer middle saint st san fort port lake mount real young
    mrs latin british french american"""
)
TITLES = words(
    """mr mrs ms dr sir dame lord lady prof professor president minister king queen prince princess
    pope ceo chief general captain coach judge justice mayor rev ceo executive secretary"""
)
_PERSON_ENDINGS = ("er", "or", "ist", "ian", "ess", "man", "ant", "ent", "wright")
_PEOPLE = words(
    """person poet model chef wife husband son child boy girl aunt uncle cousin niece nephew friend
    colleague rival coach athlete judge nurse king queen critic architect host diplomat substitute
    executive chief champion star monarch pilot spy priest monk bishop rabbi coach guard
    forward quarterback personality celebrity entrepreneur magnate tycoon hero"""
)
WORKS = words("film series show sitcom novel book album song single game play opera documentary")
GENRES = words("drama comedy thriller musical western documentary sitcom romance")
AWARDS = words("award prize medal globe oscar emmy grammy bafta tony accolade trophy")
COMPANY_FORMS = words("inc corp corporation ltd limited llc plc gmbh ag incorporated")
# "The company" can stand for a name, and a name that ends so has no middle name to leave out.
KINDS_OF_THING = words(
    """company firm group business organisation organization bank airline university college school
    hospital museum club team band party agency city town village country state island river lake
    mountain tower building bridge stadium airport station park street road film movie series show
    book novel album song game drug vaccine ship retailer manufacturer times news institute"""
)
PLACES = words(
    """city town village capital county province region district state country island river lake
    mountain port suburb municipality building tower bridge park museum university airport"""
)
THINGS = (
    KINDS_OF_THING
    | WORKS
    | PLACES
    | words(
        """disease disorder language species label channel network website magazine newspaper
        franchise studio platform service brand league tournament competition festival episode
        soundtrack comic character organization conglomerate subsidiary duo biopic miniseries"""
    )
)
DIVISIONS = words(
    """north south east west centre northeast northwest southeast southwest region part county
    state province city town district island village heart lowland highland mountain suburb area"""
)
AFTER_THE_NOUN = words("native endemic famous notable responsible popular available capable")
TIME_NOUNS = words(
    """year month week day night morning evening afternoon weekend quarter season time moment spring
    summer autumn winter monday tuesday wednesday thursday friday saturday sunday today yesterday
    tonight tomorrow"""
)
# Only one holds these at a time, so another name contradicts.
UNIQUE_ROLES = words(
    "capital president ceo mayor chairman chancellor governor king queen executive currency"
)

# Verbs that pass on what follows as fact. Under any other verb a clause asserts nothing.
REPORTING = stems(
    """say confirm show find report announce conclude state note reveal prove demonstrate establish
    add write explain acknowledge admit tell know indicate determine verify discover learn agree
    disclose observe record certify affirm rule declare stress emphasise emphasize mean"""
)
DENYING = stems("deny refute disprove debunk")
ATTITUDES = stems(
    """believe think hope fear expect predict suspect doubt assume suppose imagine wish joke lie
    guess speculate suggest argue insist allege claim dream pretend wonder forecast reckon boast
    contend maintain assert feel estimate seem appear promise propose warn"""
)
TAKES_A_CLAUSE = REPORTING | DENYING | ATTITUDES
# "The shop closed" and "the shop was closed" tell of one event.
EITHER_VOICE = stems(
    """open close form begin end start launch increase decrease premiere air dissolve disband sink
    complete finish reopen merge marry double expand release develop"""
)
ONCE = stems("born die founded")
# These take in the whole of their object: to ban thin bags is not to ban bags.
SWEEPING = stems("ban lack oppose tax prevent cure eliminate abolish reject hate avoid replace")
CASTING = stems("star feature")
# These are seldom used without an object.
TRANSITIVE = stems(
    """write direct produce design develop manufacture make build sell own operate create founded
    publish edit compose record host manage distribute market arrange perform license"""
)
# These mean the same without their object: whoever married Lee married.
OBJECT_OPTIONAL = stems("marry divorce write direct sing teach paint perform flow")
MUTUAL = stems("marry meet border resemble divorce")
# If one does this to another, the other does not do it back.
ONE_WAY = stems(
    """beat acquire buy own succeed replace precede overtake outsell founded create invent kill
    murder hire fire employ appoint sue fine arrest convict invade annex conquer cause orbit contain
    eliminate write direct pay owe supply teach absorb outperform exceed"""
)
_SAME_VERBS = (
    "beat defeat",
    "buy acquire purchase",
    "begin start commence",
    "close shut",
    "rise increase grow climb",
    "fall decrease drop decline shrink",
    "depict portray",
    "founded establish",
    "build construct",
    "locate situate",
    "base headquarter",
    "air broadcast",
    "resign quit",
    "ban prohibit forbid",
    "receive get",
    "occur happen",
    "end finish",
    "marry wed",
    "make manufacture",
    "disband dissolve",
)
SAME_VERB = {
    verb_stem(verb): verb_stem(line.split()[0]) for line in _SAME_VERBS for verb in line.split()
}
MILDER_VERB = dict.fromkeys(stems("jump soar surge"), "rise")
MILDER_VERB |= dict.fromkeys(stems("plunge slump tumble slide"), "fall")
_OPPOSITES = "rise/fall win/lose approve/reject accept/reject pass/fail convict/acquit raise/lower"
OPPOSITE_VERBS = frozenset(stems(pair.replace("/", " ")) for pair in _OPPOSITES.split())

VERBS = (TAKES_A_CLAUSE | EITHER_VOICE | MUTUAL | ONE_WAY).union(
    SAME_VERB,
    *OPPOSITE_VERBS,
    stems(
        """make take give get go come run lead hold keep leave live work play use need help serve
        sell produce provide offer include involve require allow prevent reduce improve affect cure
        treat protect support oppose cover carry reach stand sit measure weigh cost last span total
        earn spend generate emit consume eat drink feed operate manage control host publish print
        speak sing star feature flow cross connect link depend rely belong consist remain become
        exist occur happen boil melt freeze burn spread transmit attract receive send export import
        charge pay save cut boost harm damage destroy block stop join visit travel fly move turn
        plan want intend aim try seek seat house rank derive originate depict signify follow
        represent govern rule head chair fund finance develop design manufacture deliver ship store
        process sign vote recommend trigger lack like love hate attack trade rotate revolve hunt
        migrate lay breathe survive die study apply expire taste look contribute account compete
        threaten graduate serve refuse act portray host own teach affect result range extend
        rap dance model paint narrate
        centre center focus revolve conduct comprise consist inhabit specialise specialize
        empty drain lie reside perform release record compose drive stretch occupy encompass"""
    ),
)

# Other spellings and plain synonyms of nouns and adjectives.
SAME_WORD = {
    "movie": "film",
    "tv": "television",
    "biggest": "largest",
    "center": "centre",
    "color": "colour",
    "harbor": "harbour",
    "theater": "theatre",
    "labor": "labour",
    "defense": "defence",
    "organization": "organisation",
    "programme": "program",
    "resident": "inhabitant",
    "worker": "employee",
    "staff": "employee",
    "firm": "company",
    "author": "writer",
    "soccer": "football",
    "nation": "country",
    "illness": "disease",
    "predominant": "main",
    "principal": "main",
}
MEASURES = {
    "tall": "height",
    "high": "height",
    "long": "length",
    "wide": "width",
    "deep": "depth",
    "old": "age",
}
