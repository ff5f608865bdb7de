"""The English stop list.

It holds function words only. scikit-learn's list also has words such as "interest", which names
one of the ten Reuters topics. The last line is what contractions leave behind.
"""

_WORDS = """
    an the this that these those each every either neither some any no all both another such
    me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    who whom whose which what whoever whatever whichever when where why how whenever wherever
    anybody anyone anything everybody everyone everything nobody none nothing
    somebody someone something other others
    about above across after against along amid among around as at before behind below beneath
    beside besides between beyond by despite during except for from in inside into of off on
    onto out outside over per since through throughout till to toward towards under unlike until
    up down upon via with within without
    and but or nor so yet although because if though unless whereas whether while than
    am is are was were be been being do does did doing done have has had having
    can cannot could may might must ought shall should will would
    not also again already else even ever here there then thus hence however therefore
    just only quite rather too very more most much many few less least own same
    ll re ve aren couldn didn doesn don hadn hasn haven isn mustn shouldn wasn weren wouldn
"""

ENGLISH = frozenset(_WORDS.split())
