"""English words for what perception measures. A word that is not here is about something that it does not."""

VEHICLES = frozenset(("car", "lorry", "bus", "motorcycle", "cyclist", "vehicle"))
ROAD_USERS = VEHICLES | {"pedestrian"}

KINDS: tuple[tuple[str, frozenset[str], bool], ...] = (
    (r"road users?|part(?:y|ies)|participants?", ROAD_USERS, True),
    (r"pick-?ups?(?: trucks?)?|(?:mini)?vans?|minibus(?:es)?", frozenset(("car", "lorry", "bus")), False),
    (r"sedans?|saloons?|hatchbacks?|suvs?|taxis?|cabs?|jeeps?|coupes?", frozenset(("car",)), False),
    (r"tankers?|semis?|semi-trailers?|tractor-trailers?", frozenset(("lorry",)), False),
    (r"trucks?|lorr(?:y|ies)|hgvs?|(?:heavy )?goods vehicles?", frozenset(("lorry",)), True),
    (r"(?:heavy|large) vehicles?", frozenset(("lorry", "bus")), True),
    (r"(?:passenger )?cars?|automobiles?", frozenset(("car",)), True),
    (r"bus(?:es)?|coach(?:es)?", frozenset(("bus",)), True),
    (r"motor ?(?:cycles?|cyclists?|bikes?)|scooters?|mopeds?|bikers?", frozenset(("motorcycle",)), True),
    (r"(?:bi)?cyclists?|bicycles?|push ?bikes?", frozenset(("cyclist",)), True),
    (r"bikes?|riders?|two[- ]wheelers?|(?:someone|anyone) on two wheels", frozenset(("motorcycle", "cyclist")), True),
    (
        r"pedestrians?|(?:jay)?walkers?|(?:someone|somebody|anyone|anybody|person|people) on foot",
        frozenset(("pedestrian",)),
        True,
    ),
    (r"persons?|people", frozenset(("pedestrian", "cyclist", "motorcycle")), True),
    (r"(?:wo)?m[ae]n|child(?:ren)?", frozenset(("pedestrian", "cyclist", "motorcycle")), False),
    (r"animals?", frozenset(("animal",)), True),
    (r"dogs?|cats?|deer|horses?|cows?", frozenset(("animal",)), False),
    (r"(?:motor )?vehicles?|drivers?|motorists?", VEHICLES, True),
)
"""Names of road users, the kinds that each may be, and whether every one of those kinds goes by that name."""

CAMERA_CAR = (
    r"(?:the |our )?(?:camera|ego|dash ?cam|recording|filming)[- ](?:car|vehicle|driver)(?:['’]s)?"
    r"|(?:the )?(?:car|vehicle) (?:with|carrying) the (?:dash ?)?cam(?:era)?|our (?:car|vehicle|driver)"
)
COLOURS = {
    **{
        name: name for name in ("white", "black", "grey", "red", "blue", "green", "yellow", "orange", "brown", "purple")
    },
    "gray": "grey",
    "silver": "grey",
    "maroon": "red",
    "beige": "brown",
    "gold": "yellow",
}
EASILY_CONFUSED = ({"black", "blue", "grey", "brown", "green"}, {"white", "grey"}, {"red", "orange", "yellow", "brown"})
NUMBERS = {
    word: number
    for number, word in enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1)
}

CRASH = (
    r"colli(?:de[sd]?|ding|sions?)|crash(?:e[sd]|ing)?|smash(?:e[sd]|ing)?|accidents?|impact(?:s|ed)?|contact"
    r"|hit(?:s|ting)?|strik(?:es?|ing)|struck|ram(?:s|med|ming)?|(?:bump|bang|plough|plow)(?:s|ed|ing)?"
    r"|knock(?:s|ed|ing)?(?: down| over)?|wreck(?:s|ed)?|slam(?:s|med|ming)?|touch(?:e[sd]|ing)?|prangs?"
    r"|fender[- ]benders?"
    r"|r[au]n(?:s|ning)? (?:over|down|into)"
)
STRIKES = (
    r"\b(?:hit(?:s|ting)?|strik(?:es?|ing)|struck|ram(?:s|med|ming)?|shunt(?:s|ed)|knock\w*|r[au]n\w* (?:over|down)"
    r"|(?:rear[- ]end|t-?bone?|side[- ]?swipe?|broadside?)(?:s|ed|ing|(?= (?:an?|the|another)\b))"
    r"|(?:crash|smash|slam|bump|bang|plough|plow|r[au]n|dr[io]v)\w* into|t(?:akes?|ook) the impact"
    r"|(?:impact|bump|touch|smash|slam)\w*(?= (?:an?|the|by)\b))"
    r"\b(?! each| one another)"
)
"""The verbs for a crash that say who strikes whom."""
_IN_PICTURE = r"(?:[- ]hand)?(?: side| part| half| third)?(?: of the (?:picture|frame|image|screen|view|shot))?"
_COMES = r"(?:(?:c[oa]m(?:e|es|ing)|(?:approach|enter|arriv|emerg|appear)\w*)(?: in)? )?"
_MOVING = r"(?:moving|going|driving|rolling|travell?ing)"

PLACES = ("junction", "intersection", "crossroads", "roundabout", "highway", "motorway", "freeway")

SUBJECTS = {
    "near miss": (
        r"near[- ]?(?:miss|collision|accident|crash)\w*|close (?:call|shave)s?"
        r"|miss(?:es|ed)? (?:each other|one another)"
        rf"|(?:nearly|almost|narrowly (?:avoid|miss|escap)\w*(?: an?)?) (?:{CRASH})|(?:{CRASH}) (?:\w+ )?narrowly \w+"
    ),
    "hard braking": (
        r"(?:hard|sudden|sharp|emergency|heavy|abrupt) (?:brak(?:e|ing)|stop)|slam\w* on the brakes"
        r"|brak(?:e[sd]?|ing) (?:hard|suddenly|sharply|heavily|abruptly)"
    ),
    "wrong way": r"wrong[- ](?:way|direction)|against (?:the )?(?:traffic|flow(?: of traffic)?)",
    "again": (
        r"(?:another|second|further|more than one|multiple|several)(?= (?:crash|collision|accident|impact))|twice|again"
    ),
    "the other": r"(?:the other|another)(?: one)?(?=\W*$)(?<!one another)|(?<=hit )first",
    "before the crash": (
        rf"(?:right )?(?:before|prior to|(?:lead(?:ing|s)?|led|run)[- ]up to|preced\w+) (?:\w+ ){{0,3}}(?:{CRASH})"
    ),
    "after the crash": (
        r"(?:right )?(?:after|follow\w*|(?:aftermath|result|outcome|consequences?) of"
        rf"|once) (?:\w+ ){{0,3}}(?:{CRASH})"
    ),
    "during the crash": rf"(?:during|at the (?:time|moment) of) (?:the )?(?:{CRASH})",
    "before": r"beforehand|lead-up|before(?: that| it| then)?(?=\W*$)",
    "after": r"afterwards?|aftermath|in the end|ends? up|ended up|next(?=\W*$)|after(?: that| it)?(?=\W*$)|outcome",
    "side": (
        r"t-?bon\w+|broadsid\w+|side[- ](?:on|(?=impact|collision|crash))|right[- ]angle"
        r"|(?:in|from|into) the side(?! of the (?:road|picture|frame))"
    ),
    "rear-end": (
        r"rear[- ]end\w*|(?<!c[oa]me )(?<!coming )from (?:behind|the (?:rear|back))"
        r"|in(?:to)? the (?:back|rear)(?: of)?|shunt\w*"
    ),
    "head-on": r"head[- ]on|frontal|front[- ]to[- ]front",
    "sideswipe": r"side[- ]?swip\w+",
    "single": (
        r"single[- ](?:vehicle|car)|(?:only|just) (?:one|a single) (?:vehicle|car)|alone|by itself|on its own|solo"
    ),
    "several": r"each other|one another|multi[- ](?:vehicle|car)|together",
    "collision": CRASH,
    "involved": r"involv\w+|(?:t(?:ake|akes|ook|aking)) part|(?<!which )(?<!what )part of|caught up",
    "incident": (
        r"incidents?|anomal\w+|abnormal\w*|unusual|go(?:es)? wrong|went wrong|untoward|out of the ordinary|hazards?"
    ),
    "uneventful": (
        r"(?:pass\w*|g[eo]t\w* (?:through|by))(?: the \w+)? safely|normal(?:ly)?|uneventful(?:ly)?|ordinary|as usual"
    ),
    "from the left": rf"(?:from (?:the )?)?left to (?:the )?right|{_COMES}from the left{_IN_PICTURE}",
    "from the right": rf"(?:from (?:the )?)?right to (?:the )?left|{_COMES}from the right{_IN_PICTURE}",
    "from the top": rf"{_COMES}from the top{_IN_PICTURE}",
    "from the bottom": rf"{_COMES}from the bottom{_IN_PICTURE}",
    "turns left": r"turn(?:s|ed|ing)? (?:to the )?left|left(?:[- ]hand)? turn",
    "turns right": r"turn(?:s|ed|ing)? (?:to the )?right|right(?:[- ]hand)? turn",
    "turning": r"turn(?:s|ed|ing)?(?! (?:over|on|off|up|a?round))",
    "straight": r"straight(?: on| ahead)?",
    "on the left": rf"(?:on|in|at) the left{_IN_PICTURE}",
    "in the middle": rf"(?:in|at) the (?:middle|cent(?:re|er)){_IN_PICTURE}",
    "on the right": rf"(?:on|in|at) the right{_IN_PICTURE}",
    "drives on": (
        rf"(?:keeps?|kept|continue[sd]?|carr(?:y|ies|ied))(?: on)? {_MOVING}"
        r"|(?:dr[io]ves?|carr(?:y|ies|ied)) on(?! (?:an?|the)\b)|dr[io]ves? (?:off|away)(?=\W*$| after)"
    ),
    "stops": (
        r"(?:(?:c[oa]m(?:e|es|ing)) to (?:an? )?(?:complete |full )?|at an? )(?:stop|halt|rest|standstill)"
        r"|stop(?:s|ped|ping)?|halt(?:s|ed)?|stationary(?! (?:\w+ )?camera)|st(?:and|ands|ood|anding) still|motionless"
    ),
    "slows": r"slow(?:s|ed|ing)? down|slow(?:s|ed|ing)|brak(?:e[sd]?|ing)|decelerat\w+|reduc\w+ (?:its )?speed",
    "speeds up": r"(?:speed(?:s|ing)?|sped) up|accelerat\w+|(?:pick\w* up|gain\w*) speed",
    "blocked": r"(?:left )?block(?:s|ed|ing|age)?|obstruct\w*|impassable",
    "passable": r"(?:road|way|lanes?|junction|intersection) (?:is |was |left )?(?:clear|open|passable)(?! of)",
    "marking": (
        r"(?:(?:marked|zebra) (?:pedestrian )?|(?<=\ba )pedestrian )crossings?(?! the| in front)|crosswalks?"
        r"|zebra(?: stripes)?"
    ),
    "crossing": r"cross(?:e[sd]|ing)?|(?:walk|r[au]n|step)\w* across",
    "in the path": r"in(?:to)? (?:the |its )?(?:car['’]s )?(?:path|way)(?: of)?",
    "day": r"(?<!time of )day(?:time|light)?",
    "night": r"night(?:[- ]?time)?|(?:in the|after|is|it|was) dark(?: outside)?|darkness|after (?:sunset|nightfall)",
    "clear": (
        r"sunny|sunshine|(?:clear|fine|fair) (?:weather|sky|skies|day)"
        r"|(?:weather|sky) (?:is |was )?(?:clear|fine|fair)"
    ),
    "overcast": r"overcast|cloudy",
    "rain": r"rain(?:s|y|ed|ing|fall)?|drizzl\w+",
    "snow": r"snow(?:s|y|ed|ing|fall)?",
    "car park": r"car park|parking (?:lot|area)",
    "street": r"(?<=\ba )(?:city |public )?street|public road",
    "fixed": (
        r"cctv|(?:fixed|static|stationary|surveillance|security|roadside|traffic) camera"
        r"|camera (?:is )?(?:fixed|static)"
    ),
    "moving": r"dash(?:board)?[- ]?cam(?:era)?|camera (?:is )?(?:mounted )?(?:on|in) an? (?:car|vehicle)",
    "moves": rf"{_MOVING}(?<!going)|move[sd]?|drives?|drove|travel(?:s|l?ed)?|in motion",
    "in front": r"in front|ahead",
    "on the road": r"(?:on|in|onto) (?:the|a) (?:road|roadway|carriageway|street|lane|highway|motorway|freeway)",
    "in view": r"in (?:view|sight)|visible|present|appears?|seen|there|(?:signs?|evidence) of",
    "always": r"throughout|always|(?:the )?(?:whole|entire) (?:time|clip|video|recording)|all the time",
    "negated": (
        r"no|not|never|nobody|none|nothing|nowhere|neither|without|free|absent"
        r"|(?:avoid|prevent|fail|lack)(?:s|ed|ing)?"
    ),
}
"""The first that matches takes the words."""

ASKING = {
    "how many": r"how many|number of|count",
    "time of day": r"time of day|light(?:ing)? conditions|lighting",
    "when": (
        r"when|(?:what|which) (?:time|point|moment|second)s?|time(?:stamp)?|moment|how (?:far|many seconds) in(?:to)?"
    ),
    "direction": (
        r"directions?|which (?:way|sides?)|where (?=.*\bfrom\b)|from where|c[oa]m(?:e|es|ing) from|approach\w*"
    ),
    "weather": r"weather(?: conditions)?",
    "colour": r"colou?r(?:s|ed)?",
    "type": r"kinds?|types?|sorts?|classif\w+|categor\w+|manner|nature",
    "where": r"where(?:abouts)?|locat\w+|position|(?:what|which) (?:part|area) of",
    "whom": r"whom",
    "who": r"who|which|identify|list|name",
    "scene": r"(?<!at the )scene|setting|surroundings|environment",
    "happening": r"(?=happen|occur|go(?:ing|es) on|t(?:ake|akes|ook) place|events?\b)",
    "story": (
        r"happen\w*|occur\w*|go(?:ing|es) on|t(?:ake|akes|ook) place|doing|do(?=\W*$)|manoeuvres?|maneuvers?|how(?= d)"
        r"|explain|describe|description|summari[sz]e|summary|account|events?|recap|overview"
    ),
    "what": r"what|tell|give|how(?= (?:is|was|would))",
}
"""What an open question asks for."""

OTHER_WORDS: dict[str, dict[str, str]] = {
    "camera": {"fixed": "This is footage from a stationary surveillance camera.", "moving": "This is dashcam footage."},
    "light": {"day": "The video is filmed in daylight.", "night": "The video is filmed in the dark."},
    "weather": {
        "clear": "It is sunny and dry.",
        "overcast": "The sky is cloudy.",
        "rain": "It rains, and the road is wet.",
        "snow": "There is snow on the ground.",
    },
    "place": {"street": "Cars drive along a public road.", "car park": "Cars drive in a parking lot, off the street."},
    "marking": {
        "crossing": "A zebra crosswalk is painted on the road.",
        "none": "No crosswalk is painted on the road.",
    },
    "ego": {
        "stops": "The car has come to a stop.",
        "slows": "The car brakes, and is still moving.",
        "speeds up": "The car accelerates, and does not stop.",
        "moves": "The car does not stop.",
    },
    "crossing": {
        **dict.fromkeys(("from the left", "from the right"), "Someone walks across the road."),
        "none": "Nobody walks across the road.",
    },
    "collision": {
        **dict.fromkeys(("collision", "ego", "single"), "There is a collision: a traffic accident."),
        "none": "There is no collision or accident: nothing is hit, and traffic goes on safely.",
    },
}
"""What the values of each topic mean, in words other than a fact's own."""

GO_WITH = {
    "blocked": ("lane", "lanes", "way", *PLACES),
    "collision": ("visible", "caught", "real", "actual", "occurrence", "make", "makes", "made"),
    "how many": ("total", "altogether", "different", "separate"),
    "when": ("start", "starts", "begin", "begins", "first"),
    "direction": ("enter", "entered", "arrive", "arrived", "heading", "headed"),
    "story": ("brief", "short", "words", "sentence", "sequence", "see"),
    **dict.fromkeys(("turning", "turns left", "turns right"), ("make", "makes", "made", "making")),
}
"""Words that say no more where they go with one of those."""

PLAIN_WORDS = frozenset(
    """a an the this that these those some any each every all both either one another other others its their his her
    it they them he she we us you me i s someone somebody anyone anybody everyone something anything everything
    is are was were be been being am do does did done has have had having get gets got getting can
    of in on at to into by with from for and or as among between than during about against there here
    happen happens happened happening occur occurs occurred occurring take takes took taken taking place
    come comes came coming go goes went going pass passes passed passing flow flows flowing through
    walk walks walking show shows showed shown captured caught recorded recording filmed shot observed look like
    video clip footage camera picture frame image screen scene road roads roadway carriageway street traffic
    weather actually really ever also just still exactly precisely roughly briefly please immediately
    directly shortly point physical physically main key stay stays remain remains true case kind sort type
    moments seconds""".split()  # noqa: SIM905
)
"""These add nothing that would have to be measured."""
