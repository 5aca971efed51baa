"""Words that are never offered, and words that are offered only on request.

Each pattern matches a whole word key, or its plural or possessive. Dark words (`kill`, `hell`,
`drunk`) are a writer's tools, and are in neither list. A slur with an innocent sense too (`chink`)
counts as a slur: a list of single words gives no way to tell the senses apart.
"""

from functools import cache

import regex

from blankverse.text.tokenizer import fold_accents

_SLURS = r"""
    \w*nigg(?!l)\w* nig+ nigu?ah? nicca nukka wigg(?:a|er) negr(?:o|oe|ess|oid) darke?y darkie
    coon jig+aboo sambo pickanin\w+ golliwog wog mulatt\w+ quadroon octoroon blackamoor hottentot
    kaffir tarbaby chink chinky chinam[ae]n gook jap coolie oriental paki
    raghead towelhead spic spick spik beaner wetback dago(?:e)? wop polack kraut kike yid hymie
    heeb jewess shylock injun redskin squaw papoose halfbreed eskimo abo g[yi]ps(?:y|ie)
    gyp(?:ped)? pikey honk(?:e?y|ie) whitey fag fagg\w+ fagot dyke dike homo lesbo poof
    poofter sodomite trann(?:y|ie) shemale ladyboy hermaphrodite retard retarded tard spastic spaz+
    mongoloid midget schizo gringo
"""
_PROFANITY = r"""
    \w*f+u+c+k[\w']* \w*fukk?[aei][\w']* fu[ck] fck\w* m[ou]th[ae]r?f\w* muh'?f\w* mofo frigg\w+
    effing? \w*shit[\w']* shat \w*bitch[\w']* bi[ao]tch\w* \w*cunt\w* twat
    (?:dumb|jack|bad|smart|fat|kick|half)?ass(?:ed|hole|wipe)? arse(?:hole)? piss(?:ed|er|ing?|y)?
    (?:god?)?dam[nm](?:it)? goddam\w* dammit bastard crap(?:ped|per|ping?|py)? turd
    dick(?:ed|head|ing?)? cock cocksuck\w+ prick pecker puss(?:y|ie)? coochie cooch poon\w* punani
    clit clitoris tit titt(?:y|ie) boob boobie bollock wank(?:ed|er|ing?)? bugger douche(?:bag)?
    whor(?:e|ed|ing?|ish|ehouse) ho hoe hoochie thot slut(?:ty)? skank(?:y)? hooker
    cum cumming? jizz semen sperm blowjob handjob dildo vibrator boner horny orgasm\w* org(?:y|ie)
    masturbat\w+ ejaculat\w+ fellatio anal anus rectum penis vagina\w* scrotum testicle nutsack
    porn\w* milf shag(?:ged|ging?) hump(?:ed|ing?) sodom(?:y|iz\w+) rap(?:e|ed|ing?|ist)
    molest\w* pa?edophil\w+ incest\w* queer raper nympho foreskin gonad hooter penile erection
    threesome pubic dong pubes arsed effed frig boink bunghole cunnilingus fornicat\w+ genitalia
    nymphomaniac rectal sluttish sphincter
"""


# Lyrics in other languages borrow these. The rest of the lists would hit their own words, such as
# Spanish `negro` (black), French `tard` (late) and Dutch `hoe` (how).
_BORROWED_SLURS = r"nigg(?:a|ah|er|uh) faggot"
_BORROWED_PROFANITY = r"\w*fuck[\w']* (?:bull)?shit(?:ty)? bitch(?:es)? cunt asshole pussy"


class ContentFilter:
    def __init__(self, slurs: str, profanity: str) -> None:
        self._slurs, self._profanity = slurs, profanity

    def is_slur(self, key: str) -> bool:
        return _whole_words(self._slurs).fullmatch(fold_accents(key)) is not None

    def is_profane(self, key: str) -> bool:
        return _whole_words(self._profanity).fullmatch(fold_accents(key)) is not None


@cache
def _whole_words(patterns: str) -> regex.Pattern[str]:
    return regex.compile(rf"(?:{'|'.join(patterns.split())})(?:'?s|z|(?<=[sx])es)?")


ENGLISH_FILTER = ContentFilter(_SLURS, _PROFANITY)
BORROWED_FILTER = ContentFilter(_BORROWED_SLURS, _BORROWED_PROFANITY)
