"""Open lists of English words by category. A final * matches any ending. They are not LIWC's."""

CATEGORIES = {
    "first_person_singular": "i i'm i've i'd i'll me my mine myself",
    "first_person_plural": "we we're we've we'd we'll us our ours ourselves let's",
    "second_person": "you you're you've you'd you'll your yours yourself yourselves thou thee thy",
    "third_person_singular": "he he's he'd he'll him his himself she she's she'd she'll her hers herself",
    "third_person_plural": "they they're they've they'd they'll them their theirs themselves",
    "impersonal_pronouns": """it it's it'll its itself this that that's these those something anything
        everything someone anyone everyone somebody anybody everybody""",
    "articles": "a an the",
    "prepositions": """about above across against along amid amidst among around at behind below beneath
        beside between beyond by despite during for from in inside into near of off on onto outside over
        through throughout to toward towards under upon with within without""",
    "conjunctions": "and but or nor so yet although though because if unless whereas whether while whilst",
    "auxiliary_verbs": "am is are was were be been being have has had having do does did",
    "modal_verbs": "can could may might must ought shall should will would",
    "negations": """no not never none nobody nothing nowhere neither nor cannot ain't aren't can't couldn't
        didn't doesn't don't hadn't hasn't haven't isn't mustn't shan't shouldn't wasn't weren't won't
        wouldn't""",
    "question_words": "who whom whose what which when where why how",
    "number_words": """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
        hundred* thousand* million* billion* trillion* dozen* half""",
    "quantifiers": """all any both each enough every few fewer less least lot lots many more most much several
        some""",
    "time": """after afterward* again ago already always before century centuries daily day days decade*
        during earlier early evening* eventually finally future hour hours immediately late later meanwhile
        minute minutes moment moments month* morning* never night nights now often once recent recently
        sometimes soon then today tomorrow tonight until week* when whenever year* yesterday""",
    "causation": """because cause caused causes causing consequen* depend depends due effect effects enable*
        force forced forces hence influenc* lead leads leading led produce produced produces reason reasons
        result* since thereby therefore thus trigger* why""",
    "contrast": "although but conversely despite however instead nevertheless nonetheless though whereas yet",
    "addition": "additionally also besides furthermore likewise moreover similarly too",
    "certainty": """absolutely always certain certainly clearly definitely indeed obviously sure surely
        undeniabl* undoubtedly unquestionabl*""",
    "hedges": """allegedly almost apparently appear appeared appears likely maybe perhaps possibl* presumably
        probabl* reportedly seem seemed seemingly seems somewhat suppose* unlikely""",
    "intensifiers": """deeply entirely extremely highly incredibly quite really terribly totally truly utterly
        very""",
    "thinking": """believ* consider* decid* doubt* guess* idea ideas knew know knowing known knows realis*
        realiz* remember* think* thought* understand* understood wonder wondered wondering""",
    "speech": """announc* answer* ask asked asking asks claim* declar* exclaim* murmur* remark remarked
        replied replies reply said say saying says speak* spoke stated tell telling tells told whisper*""",
    "perception": """feel feeling feels felt gaze* glanc* hear heard hearing hears listen* look looked looking
        looks notic* observ* saw see seeing seen sees watch watched watching""",
}
