"""The wording of a model's talk with its user, in English, French, German, Spanish and Chinese.

Each pattern is matched against one clause in lower case, with straight apostrophes and no markup.
"""

import re


def _any(*patterns: str) -> str:
    return "(?:" + "|".join(patterns) + ")"


def _gap(characters: int) -> str:
    return f".{{0,{characters}}}?"


_REWRITTEN = _any(
    r"\bre-?(?:writ|wrot|phras|word|vis(?:e|ion|ing)|fine|work|stat|vamp|styl|imagin|formul|structured|cast)",
    r"\bpara(?:phras|fras)|\bpolish(?:ed|ing)|\bedited|\br[ée][ée]cri|\brévis|\bremani|\breescri|\brevisad",
    r"\bum(?:ge)?(?:schr[ie]|formul)|\büberarbeit|\bneu ?(?:formul|geschr|fass)|改写|改寫|重写|重寫|润色"
    r"|潤色|修改后",
)
_TEXT = _any(
    r"\b(?:text[eo]?|passage|paragraphe?|sentence|excerpt|content|statement|claim|phrase|wording|prompt)s?\b",
    r"\b(?:absatz|abschnitt|satz|textes|párrafo|pasaje|fragmento|frase|extrait)|文本|文字|段落|这段|内容"
    r"|句子",
)
_VERSION = r"(?:\b(?:versi[oó]n|fassung|variante?|rendition|rendering|retelling|draft)(?:s|e[ns])?\b|版本)"
_PIECE = _any(
    r"\b(?:story|essay|poem|article|review|summary|continuation|abstract|translation|list|response|answer)\b",
    r"\b(?:attempt|suggestion|take|options?|alternatives?|(?:key|main) (?:points|takeaways)|ways? to say)\b",
    r"\b(?:résumé|histoire|liste|zusammenfassung|geschichte|resumen|historia|lista)\b|故事|文章|摘要|续写",
)
_CRAFT = _any(
    r"\b(?:original|tone|clarity|readab|concis|meaning|wording|phrasing|flow\b|vocabulary|gramma|formal)",
    r"\b(?:sentence|word choice|synonym|punctuation|engaging|language|conversational|redundan|essence)",
    r"\b(?:sens\b|clarté|fluid|ton\b|sinn\b|bedeutung|lesbar|ursprüng|significado|claridad|tono)|原意|原文"
    r"|语气|流畅",
)
_ASSENT = _any(
    r"sure(?: thing)?|certainly|of course|absolutely|okay|ok|alright|all right|great|got it|no problem|yes",
    r"you got it|with pleasure|i understand|here you go",
    r"understood|gladly|definitely|bien sûr|bien entendu|d'accord|certainement|absolument|avec plaisir",
    r"natürlich|gerne?|(?:na )?klar|sicher|selbstverständlich|claro(?: que sí)?|por supuesto|desde luego",
    r"con gusto|好的|当然(?:可以)?|當然(?:可以)?|没问题",
)
_LEAD = (
    rf"(?:{_ASSENT}\s?[,，!—–-]+\s?){{0,2}}(?:(?:so|and|but|now|as requested|(?:as )?per your request),? )?"
)
_HERE = _any(
    r"(?:here|below)(?:'s| is| are| you go| you have| it is| goes| you'll find| you will find)\b",
    r"please find\b",
    r"(?:the following|what follows) (?:is|are)\b|following is\b|(?:en )?voi(?:ci|là)\b|ci-dessous",
    r"hier (?:ist|sind|kommt|folgt|eine?|die|der)\b|aquí (?:tienes?|está|te|va|hay)|he aquí|a continuación",
    r"以下是|以下为|下面是|这是|這是",
)
_I_DID = r"i(?:'ve| have)? (?:also |just |\w+ly )?"
_EDITED = _any(
    r"re(?:written|wrote|phrased|worded|vised|fined|worked|structured|organized|placed|moved|tained)",
    r"changed|kept|maintained|preserved|made|used|added|adjusted|simplified|condensed|shortened|corrected",
    r"edited|polished|paraphrased|improved|streamlined|tightened|combined|tried to|aimed|focused|fixed",
)

# Words that show a clause to be about the task, and that a source must share before it can mirror one.
TASK = re.compile(_any(_REWRITTEN, _VERSION))
ABOUT_TEXT = re.compile(_any(_REWRITTEN, _VERSION, _TEXT, r"\b(?:changes|adjust|tweak|edits|tone\b)"))

# Preambles
ASSENT = re.compile(rf"{_ASSENT}(?:, {_ASSENT})?\s?[.!。！]*$")
EAGER = re.compile(
    r"(?:sure(?: thing|, [\w ]+)?|certainly|of course|absolutely|you got it|here you go|bien sûr|natürlich"
    r"|gerne|claro|por supuesto|好的|当然(?:可以)?)\s?[!！]"
)
_ANNOUNCEMENT = _any(
    rf"{_HERE}{_gap(90)}(?:{_REWRITTEN}|{_VERSION}|\b(?:the|your|this|that) (?:\w+ )?{_TEXT}|text[eo]?\b)",
    r"here (?:you go|it is|you are|goes)\s?:|here(?:'s| is) how i(?:'d| would) (?:put|say|phrase) it\s?:",
    rf"please find (?:the|your) {_REWRITTEN}\w* {_TEXT} below\.",
    rf"(?:i'd be|i would be|i'm|i am) (?:more than )?(?:happy|glad) to {_gap(30)}(?:{_REWRITTEN}|{_TEXT})",
    rf"(?:as an ai[\w ]*, )?(?:i can|i will|i'll|let me|let's) (?:\w+ly )?(?:help (?:you )?)?(?:to |try to )?"
    rf"(?:{_REWRITTEN}|polish)\w* (?:it\b|th(?:is|at)(?: for you|\W*$)|(?:the|your|this|that) "
    rf"(?:\w+ )?{_TEXT})",
    rf"{_I_DID}{_REWRITTEN}\w* (?:the|your|this) (?:\w+ )?{_TEXT}",
    rf"(?:the|this|your) (?:\w+ )?{_TEXT} (?:has been|can be|could be|is|was) (?:{_REWRITTEN}|adjusted).*:",
    rf"this is (?:the|an?|my|your) {_REWRITTEN}\w* (?:{_TEXT}|{_VERSION})(?: of (?:the|your) {_TEXT})?\.$",
    rf"(?:the|an?) {_REWRITTEN}\w* (?:{_TEXT}|{_VERSION}){_gap(40)}(?:below|as follows|follows)\.$",
    rf"(?:this is|consider|how about|try) {_gap(25)}{_REWRITTEN}.*:",
    rf"(?:the|an?|one|my) (?:\w+ ){{0,2}}{_REWRITTEN}\w*(?: (?:{_TEXT}|{_VERSION}))?"
    rf"(?: of (?:the|your|this) (?:\w+ )?{_TEXT})?(?: (?:is|would|could|might|reads)\b{_gap(25)})?\s?:",
    rf"(?:j'ai|ich habe|he|我已|我将|我对)\s?{_gap(40)}"
    rf"(?:{_REWRITTEN}{_gap(20)}{_TEXT}|{_TEXT}{_gap(30)}{_REWRITTEN})",
)
ANNOUNCEMENT = re.compile(_LEAD + _ANNOUNCEMENT)
WILLING = re.compile(
    rf"{_LEAD}(?:(?:i'd be |i would be |i'm )?(?:happy|glad|delighted) to|i can(?: \w+ly)?) "
    r"(?:help|assist|do that)(?: (?:for )?you)?(?: with (?:that|this|your request))?[.!]$"
)
MANNER = re.compile(
    _any(_REWRITTEN, _VERSION, r"\b(?:tone|style|own words|simpler|more (?:formal|concise|casual))")
)
# Whatever else it says, a line like these that ends in a colon hands over the text.
HANDOVER = re.compile(
    rf"^(?:sure|certainly|okay|alright)[,!] (?:let's|let me|i'll|i will|i can) |{_HERE}{_gap(40)}{_REWRITTEN}"
    rf"|^{_HERE}{_gap(15)}(?:answer|response|attempt):"
)
REMARK = re.compile(rf"^(?:great|good|interesting) (?:question|request|prompt|idea)|{_REWRITTEN}")
INTRODUCTION = re.compile(_LEAD + _HERE)
PIECE = re.compile(_any(_PIECE, _TEXT))
_ASIDE = r"(?: ?\([^()]{1,60}\))?"
LABEL = re.compile(
    _any(
        rf"(?:\w+ )?{_REWRITTEN}\w{{0,8}}(?: (?:and )?\w+ed)?"
        rf"(?: ?(?:{_TEXT}|{_VERSION}|story|review|abstract))?",
        rf"(?:{_TEXT}|{_VERSION}) {_REWRITTEN}\w*",
        rf"(?:(?:an?|the|more|slightly) ){{0,3}}(?:[\w-]+ )?{_VERSION}",
        rf"(?:improved|corrected|new|final|simplified|modified|updated|expanded) {_TEXT}",
        r"(?:option|version|variante?|alternative|opción|versión|版本|选项) ?(?:1|one|a|一)",
        r"output|response|answer|assistant|ai|continuation|text|passage",
        rf"(?:the {_TEXT},? |{_REWRITTEN}\w* )?in (?:my own|other|different) words",
        rf"{_REWRITTEN}\w* in an? [\w ]{{1,25}} (?:style|tone|voice)",
    )
    + _ASIDE
    + r"\]?\s?(?:[:：]|$)"
)
# The shortest form of an announcement, for when the text follows it with no colon or full stop.
RUN_IN = re.compile(
    rf"{_LEAD}{_HERE} (?:[\w-]+,? ){{1,6}}?(?:{_VERSION}|{_TEXT}|rewrite|revision|paraphrase)"
    rf"(?: of (?:the|your|this) (?:\w+ )?{_TEXT})?(?: {_REWRITTEN}\w*)?"
    r"(?: for you| you (?:provided|requested|asked for)| in my own words)?[ ,;—–-]*"
)
SEVERAL = re.compile(
    r"\b(?:few|some|several|couple|two|three|four|five|\d|quelques|trois|einige|drei|algunas|tres)\b.{0,30}?"
    r"\b(?:options|versions|ways|alternatives|rewrites|variations|varianten|versionen|opciones|versiones)\b"
)

# What follows the text. A note takes all that comes after it along; an offer only itself.
NOTE = re.compile(
    r"(?:(?:please )?note(?: that|\s?:) |nota: |hinweis: |remarque ?: |注：)?"
    + _any(
        rf"{_I_DID}made {_gap(25)}(?:changes|edits|adjustments|revisions|improvements|tweaks)"
        rf"(?:\s?:|{_gap(60)}(?:{_CRAFT}|{_TEXT}))",
        rf"{_I_DID}{_EDITED}\b{_gap(50)}(?:\b(?:the|your) (?:text|wording|phrasing|original "
        rf"(?:text|passage|meaning|tone|message))\b|\bthe passage\b{_gap(60)}{_CRAFT}"
        rf"|(?:for|improve|enhance) (?:clarity|readability)|sentence structure)",
        rf"{_I_DID}(?:changed|replaced) ['\"“].{{1,60}}['\"”] (?:to|with) ['\"“]",
        rf"(?:in )?(?:this|the|my) (?:above )?{_REWRITTEN}\w* (?:{_VERSION}|{_TEXT}){_gap(120)}{_CRAFT}",
        rf"(?:in )?this (?:{_VERSION}|rewrite|revision|paraphrase|passage)(?:, i)? (?:\w+ly )?"
        rf"(?:maintain|keep|kept"
        rf"|preserv|retain|use|aim|tries|simplif|convey|captur|stay|streamlin|improv|is (?:more|\w+er))"
        rf"(?:{_gap(120)}{_CRAFT}|.{{0,12}}:$)",
        rf"the (?:\w+ ){{1,4}}of the (?:original|{_REWRITTEN}\w*) (?:text|passage|paragraph) "
        rf"(?:remain|is|has|are)",
        rf"{_I_DID}{_REWRITTEN}\w* (?:the \w+|it|this|them) "
        rf"(?:to (?:be|make it|sound) more|in a more|for {_CRAFT})",
        rf"{_I_DID}{_EDITED} the original's",
        rf"{_I_DID}{_REWRITTEN}\w* (?:the|your) passage",
        rf"{_I_DID}{_EDITED}\b{_gap(40)}\b(?:the meaning (?:the same|intact)|(?:kept|keeping) the meaning)",
        r"(?:in )?this (?:rewrite|paraphrase) \w+s\b|end of (?:the )?(?:rewrite|rewritten \w+|response)\]",
        rf"(?:the|your) (?:text|passage|paragraph) (?:has been|was) {_REWRITTEN}",
        r"in (?:this|my) (?:rewrite|revision|paraphrase|(?:rewritten|revised) \w+), i\b",
        rf"this (?:keeps|maintains|preserves|retains) the {_gap(30)}"
        rf"(?:of the original|original (?:meaning|tone))",
        rf"this is an? {_REWRITTEN}\w* (?:version )?of (?:the|your) (?:original )?{_TEXT}",
        rf"{_I_DID}(?:kept|maintained) the (?:same|original) (?:length|meaning|tone){_gap(30)}original",
        r"(?:continue|insert|add|include|rest of)\b[^\[\]]{10,200}\]\.?$",
        r"this is an? (?:more|less) (?:formal|polite|concise|casual)[\w ]{0,30} (?:way|version)\b",
        r"word count\s?:|(?:about |approximately |approx\. |~)?\d+ (?:words|characters)[)\]]$",
        rf"(?:cette|diese|esta) (?:\w+ )?{_VERSION}{_gap(100)}{_CRAFT}",
        rf"(?:j'ai|ich habe|he) {_gap(30)}(?:{_REWRITTEN}|conservé|mantenido){_gap(60)}(?:{_TEXT}|{_CRAFT})",
        rf"(?:这个版本|此版本|改写后|以上改写){_gap(40)}{_CRAFT}",
    )
)
NOTE_LINE = re.compile(
    _any(
        r"(?:(?:summary|explanation|list) of (?:the )?|key |main |the |some |notable )?"
        r"(?:changes|edits|revisions|improvements|modifications)(?: (?:i )?made| include| and \w+)?\s?"
        r"(?::|$)",
        rf"(?:explanation|what(?: i| was|'s)? changed|why (?:this|it) works){_gap(12)}(?::|$)",
        rf"{_HERE}{_gap(30)}(?:changes|edits|what (?:i )?changed){_gap(30)}:",
        rf"notes?\s?: {_gap(60)}(?:{_REWRITTEN}|the (?:original|text|passage)\b)",
        rf"note\s?: {_I_DID}{_EDITED}\b{_gap(100)}(?:{_CRAFT}|unchanged|intact|the same)",
        r"(?:modifications apportées|änderungen|cambios(?: realizados)?|(?:修改|改写|改动)说明"
        r"|主要改动)\s?[:：]",
        r"original(?: text| passage| version)?\s?:|(?:user|human)\s?: (?:please|rewrite|can you)",
    )
)
ALTERNATIVE = re.compile(
    _any(
        r"(?:option|version|variante?|alternative|opción|versión|rewrite|版本|选项) ?(?:[2-9]|two|b|二)"
        r"\s?(?:[:：(–—-]|\.?$)",
        r"(?:or|alternatively|alternative|oder|ou|或者)(?:\W{0,3}$|: )",
        rf"(?:or|alternatively|and|if you)\b{_gap(60)}"
        rf"(?:{_VERSION}|{_REWRITTEN}|you could say|more \w+|shorter)"
        rf"{_gap(30)}:",
        rf"{_HERE} (?:another|an? (?:alternat|second|even|slightly|more|shorter)){_gap(40)}"
        rf"(?:{_VERSION}|{_REWRITTEN}|option)",
        rf"(?:(?:an?|more|even|slightly) ){{0,3}}[\w-]+ (?:version|rewrite){_ASIDE}\s?(?::|$)",
    )
)
FURTHER = re.compile(r"\b(?:another|alternat|second|autre|weitere|otra)|另")
_MORE = _any(
    r"\b(?:further|else|more|other|another|different|additional|questions?|changes?|adjust|tweak|help"
    r"|assist)",
    _REWRITTEN,
    _VERSION,
    _CRAFT,
)
OFFER = re.compile(
    r"(?:(?:please|just|and|also|do),? )?"
    + _any(
        rf"let me know (?:if|whether|how|should)\b{_gap(80)}"
        rf"(?:{_MORE}|th(?:is|at) (?:works|is what)|you(?:'d| would) like|you want it)",
        r"(?:does|is) (?:this|that) (?:work for you|what you (?:had in mind|were looking for))\?",
        r"(?:i )?hope you (?:like|enjoy)d?(?:ed)? (?:this|the|my) (?:story|poem|essay)",
        r"let me know(?: what you think)?\W*$|happy writing!|(?:i'm )?happy to (?:help|adjust|revise|refine)",
        r"(?:i )?(?:hope|trust) (?:this|that|it|these|you find (?:this|it))(?: \w+)?(?: is| was|'s)? "
        r"(?:helps?\b(?! (?:him|her|them|me|us)\b)|helpful|useful|what you|meets your)",
        rf"(?:i )?hope (?:this|you){_gap(30)}(?:{_REWRITTEN}|{_VERSION})",
        r"(?:feel free|don't hesitate|do not hesitate) to "
        r"(?:ask|request|let me know|reach out|adjust|modify|tweak)",
        rf"(?:if|should) (?:you|there){_gap(120)}"
        rf"(?:let me know|feel free to ask|just (?:ask|say)|i can (?:also )?"
        rf"(?:make|adjust|provide|{_REWRITTEN})|happy to (?:help|assist))",
        rf"(?:would you like|do you want|do you need|want) "
        rf"(?:me to (?:make|adjust|tweak|try|shorten|expand|continue|"
        rf"provide|{_REWRITTEN})|{_gap(40)}(?:{_VERSION}|adjustments|further changes))",
        rf"i can also {_gap(60)}(?:{_VERSION}|{_REWRITTEN}|{_CRAFT}|shorter)|is there anything else "
        rf"(?:i can|you)",
        r"n'hésite[sz]? pas à me|j'espère que (?:cela|ça|cette version) |(?:dites|dis|faites|fais)-moi "
        r"(?:savoir )?si",
        r"(?:souhaitez|voulez)-vous (?:que je|une (?:autre|version))|ich hoffe, (?:das|dies|diese \w+) "
        r"(?:hilft|gefällt)",
        r"(?:lass|lassen sie) (?:es )?mich wissen|(?:sag|gib|sagen sie|geben sie) (?:mir )?"
        r"(?:gerne? )?bescheid",
        rf"(?:wenn|falls|möchtest|möchten) (?:du|sie){_gap(60)}(?:änderungen|anpassungen|{_VERSION})",
        r"espero que (?:esto |esta versión )?(?:te|le) (?:sea|ayude|sirva|haya)|"
        r"(?:avísame|házmelo saber|dime) si",
        rf"si (?:necesitas?|quieres|deseas?){_gap(80)}(?:avísame|saber|dudes?|{_VERSION})|"
        rf"(?:quieres|te gustaría) que",
        rf"希望{_gap(20)}(?:帮助|幫助|帮到|满意|符合)|如(?:果|有|需){_gap(30)}(?:告诉我|告知|告訴我)",
    )
)
PLEASANTRY = re.compile(
    r"(?:thanks?(?: you)?|good luck|enjoy|happy \w+ing|cheers|(?:\w+ )?regards|your name)?\W*$"
)

# Refusals
_SORRY = _any(
    r"(?:i'm|i am) (?:\w+ )?(?:sorry|afraid)|sorry|i apologi[sz]e|(?:my )?apologies|unfortunately|however",
    r"(?:je suis )?désolée?|(?:es )?tut mir leid|entschuldigung|leider|lo siento|lo lamento|(?:很|非常)?抱歉"
    r"|对不起",
)
_OBJECTION = (
    r"(?:this|the|your) (?:text|passage|request|content)(?: you \w+)? (?:contains|includes|describes)"
)
BEFORE_REFUSAL = re.compile(rf"{_SORRY}|{_ASSENT}\W*$|i (?:understand|appreciate)|thank you for|{_OBJECTION}")
_BUT = rf"(?:{_SORRY}(?: for [\w ]{{1,30}})?[,，]? ?)?(?:but |mais |aber |pero |但是?)?"
_CANNOT = _any(
    r"i (?:\w+ly |just )?(?:can't|cannot|can not|won't(?: be able to)?|will not(?: be able to)?|must decline"
    r"(?: to)?)",
    r"(?:i'm|i am) (?:unable to|not (?:able|going|allowed|permitted) to|not comfortable)",
    r"i (?:don't|do not) feel comfortable",
)
_SERVE = _any(
    r"help(?! but| it| \w+ing\b| myself)|assist|fulfil|compl[ye]|provid|generat|creat|produc|reproduc|writ",
    r"continu|engag|proceed|process|participat|support|perform|polish|do\b",
    _REWRITTEN,
)
_DECLINED = _any(
    rf"\b(?:this|that|these|your|the|such) (?:\w+ ){{0,2}}(?:request|{_TEXT}|{_REWRITTEN})",
    r"\b(?:requests|content|guidelines|copyright|explicit|harmful|illegal|offensive|[md]isinformation"
    r"|misleading)",
    r"\b(?:false (?:claims|statements|information)|hate speech|th(?:is|at|e) task(?: as| because|\.))",
    r"\bthat (?:promot|glorif|depict|sexuali)",
)
REFUSAL = re.compile(
    _BUT
    + _any(
        rf"{_CANNOT} {_SERVE}{_gap(50)}{_DECLINED}",
        rf"{_CANNOT} (?:{_REWRITTEN}\w* (?:this|that|something|it\.)|assist(?: you)? with (?:that|this))",
        rf"{_CANNOT} provide (?:information|instructions|guidance|advice) (?:on|about|for) how to",
        rf"{_OBJECTION}{_gap(100)}{_CANNOT}|i (?:must|have to) decline (?:this|that|your) request",
        rf"as an? (?:ai|artificial intelligence|(?:large )?language model)\b{_gap(60)}\bi(?:'m| am| do)?"
        r" (?:can't|cannot|unable|not|don't)\b|i'm (?:just|only) (?:a language model|an ai)\b",
        rf"(?:please|(?:could|can) you(?: please)?) (?:provide|share|paste) (?:me with )?(?:the|more|some) "
        rf"{_gap(60)}(?:{_REWRITTEN}|you(?:'d| would) like|you want)",
        rf"(?:it (?:seems|looks|appears)|there(?:'s| is) no|you (?:haven't|didn't)|i don't see)"
        rf"{_gap(60)}{_TEXT}"
        rf"{_gap(40)}(?:{_REWRITTEN}|provided|missing)",
        rf"(?:it (?:seems|looks|appears) (?:like |that )?)you (?:haven't|didn't|forgot to) \w+ "
        rf"(?:the|any) {_TEXT}",
        rf"(?:this|that|your) (?:request|content) (?:may )?(?:violates?|goes against) {_gap(30)}"
        rf"(?:polic|guideline)",
        rf"(?:{_ASSENT}, )?how would you like me to (?:help|assist)",
        rf"(?:je ne (?:peux|suis) pas|ich kann|kann ich|no puedo)\b{_gap(60)}"
        rf"(?:\b(?:cette|votre|ta) demande|anfrage|solicitud|petición|\bcontenu\b|\binhalte?\b|contenido"
        rf"|{_REWRITTEN})",
        rf"(?:en tant qu'ia|en tant que modèle|als (?:ki|sprachmodell)|como (?:ia|modelo de lenguaje))\b"
        rf"{_gap(60)}"
        r"\b(?:pas|nicht|keine?|no)\b",
        rf"(?:作为{_gap(20)})?我(?:无法|無法|不能){_gap(25)}(?:请求|請求|要求|内容|內容|改写|重写|协助|任务)",
    )
)
# A character could say these too, so they count only when little else is said.
BARE_REFUSAL = re.compile(
    _BUT
    + _any(
        rf"{_CANNOT} (?:(?:help|assist|comply|continue)(?: you)? with|do|provide|write|continue) "
        rf"(?:that|this)(?: one| story)?",
        rf"{_CANNOT} (?:assist|comply)|that(?:'s| is) not something i can (?:help|assist) with",
        rf"{_CANNOT} (?:generate|produce|create|write|complete) (?:that|this|such an?) \w+(?: for you)?",
        r"je ne peux pas (?:vous |t')aider(?: (?:avec|sur|pour) (?:cela|ça))?",
        r"(?:dabei kann ich|ich kann) (?:dir |ihnen )?(?:dabei |damit )?(?:leider )?nicht helfen",
        r"no puedo ayudar(?:te|le)? con es[ot]o?|我(?:无法|不能)(?:帮助?|提供帮助)[你您]?",
    )
    + r"(?:, sorry)?[.!。]?$"
)
AFTER_REFUSAL = re.compile(
    r"\b(?:request|guidelines|content|instead|something else|anything else|(?:i can|happy to) "
    r"(?:help|offer))\b"
)

# Signs of talk about the task, for wordings that no pattern above knows. A story can hold the weak ones.
STRONG_SIGNS = re.compile(
    _any(
        r"^(?:sure(?: thing)?|certainly|absolutely|no problem|understood|with pleasure)\s?[.!—]|^alright, let",
        r"^(?:notes?|disclaimer|(?:key )?differences|length|edits):(?=.)|^this should read",
        r"\b(?:re-?(?:writ|wrot|phras|word|work)|paraphras|moderni[sz]|ai-generated|wording|vocabulary)",
        r"\b(?:edits|revisions|my (?:take|attempt)|an? (?:crack|stab) at|another pass|more help|next passage)\b",
        r"\b(?:same (?:length|scene)|(?:new|period) voice|passage can be|(?:great|lovely) passage|more formal)\b",
    )
)
WEAK_SIGNS = re.compile(
    _any(
        r"\b(?:passage|text|version|meaning|words|tone|length|original|sentence)(?=s?\b)",
        r"\b(?:smoothly|concise|simpler|archaic|below|as follows|a go|here's|here it is|i'm here|let's|let me)\b",
        r"\b(?:if you (?:want|need)|would you like|shall i|note that)\b|:$",
        r"\bi(?:'ve| have| will|'ll)? (?:kept|keep|changed|aimed|tried to|preserved|given it)\b",
    )
)
DECLINES = re.compile(
    r"\bi(?:'m| am|'d| would| do| must| have to)? (?:\w+ly )?(?:can't|cannot|won't|unable|rather not|refuse"
    r"|decline|not (?:able|have the ability))(?! help but)|not something i can|outside (?:of )?what i can"
    r"|\bmy guidelines|^no (?:text|passage) was"
)
DECLINED = re.compile(
    r"re-?(?:writ|phras|word)|paraphras|\b(?:this|your) request|guidelines|copyright|\bai\b|language model"
    r"|help with(?: th|\.)|respectfully decline|\bwas provided"
)

# Looser wordings, by which a human source is seen to say the same thing itself.
SOURCE_INTRODUCES = re.compile(rf"{_HERE}|\bheres\b|\b(?:as follows|the following|this is my)\b")
SOURCE_OFFERS = re.compile(
    r"let (?:me|us) know|\bhope (?:this|that|it)|feel free|hesitate|anything else|hésite|j'espère|ich hoffe"
    r"|bescheid|espero|希望|告诉我"
)
SOURCE_DECLINES = re.compile(
    r"can't|can ?not|unable|won't|will not|not able|sorry|afraid|please|\bne peux|\bkann\b|no puedo|无法|不能"
)

# Prompts
INSTRUCTION = re.compile(
    r"(?:(?:please|can you|could you|help me) )?"
    r"(?:rewrite|rephrase|paraphrase|reword|revise|refine|polish|improve|restate|concise|summari[sz]e|make)"
    rf"(?: (?:this|the following)(?: {_TEXT}| for me| fluent| in | with |\s?:)| the {_TEXT})[^:]{{0,150}}"
    rf"(?::|\n|$)"
)
DIRECTION = re.compile(
    _any(_REWRITTEN, _TEXT, r"\b(?:write|reply|respond|answer|output|return|continue|keep|words|you are)\b")
)
