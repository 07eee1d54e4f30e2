"""Words that tell an institution from its departments, its address and its people."""

import re


def _any_of(names: str) -> str:
    return "|".join(name.replace("_", " ") for name in names.split())


_UNIVERSITY = (
    r"\buniv(?:\b|ersi|erz)|universit|uniwersytet|college|academ(?:y|ia)|hochschule|polyte[ck]"
    r"|polit[eé]cni|institutes? of (?:science and )?technology|\b[eé]cole\b|hospital|大学"
)
_OTHER_BODY = _any_of(
    r"instit\w+ istituto labs? laborat\w+ laboratoire cent(?:er|re|ro|rum) \w*zentrum school "
    r"research\w* observato\w+ osservatorio foundation fundaci\w+ fondazione council agency "
    r"ministry museum society association board bank clinic company corporation corp inc ltd llc "
    r"gmbh group team technolog\w+ tech systems solutions software robotics security computing "
    r"cloud consulting project community department dept faculty division independent scuola"
)
# Bodies whose one-word name would otherwise pass for a nickname or a town.
_KNOWN = _any_of(
    "Accenture Adobe Airbus Alibaba Amazon Anthropic Apple Argonne Autodesk Baidu Barclays "
    "Bloomberg Bosch Bytedance Caltech Cerema Cisco Cohere Cornell Criteo Databricks Dauphine "
    "Ericsson Facebook Fermilab Fraunhofer Fujitsu Genentech Google Harvard Helmholtz Hitachi "
    "Honda Huawei Hugging_Face Idiap Inalco Inria Inserm Intel Intuit Kuaishou Lenovo Meituan "
    "Meta Michelin Microsoft Mila Naver Netflix Nikhef Nokia Nvidia Oracle Philips Pinterest "
    "Qualcomm Salesforce Samsung Siemens Skoltech Snowflake Sony Spotify Technion Tencent Thales "
    "Toyota Tsinghua Uber Valeo Waymo Weizmann Xiaomi Yahoo Yale Yandex"
)
_COUNTRIES = _any_of(
    r"Algeria Argentina Armenia Australia Austria Bangladesh Belgium Bra[sz]il Bulgaria Canada "
    r"Chile (?:P\.?\s?R\.?\s?|People.s_Republic_of_)?China Colombia Croatia Cyprus Czechia "
    r"Czech_Republic Denmark Ecuador Egypt England Estonia Ethiopia Finland France Germany Ghana "
    r"Greece Hong_Kong(?:_SAR)? Hungary Iceland India Indonesia Iran Iraq Ireland Israel Italy "
    r"Japan Jordan Kazakhstan Kenya (?:South_|Republic_of_)?Korea Latvia Lebanon Lithuania "
    r"Luxembourg Maca[ou] Malaysia M[eé]xico Morocco Nepal (?:The_)?Netherlands New_Zealand "
    r"Nigeria Norway Pakistan Peru Philippines Poland Portugal Qatar Romania Russia Saudi_Arabia "
    r"Russian_Federation Scotland Serbia Singapore Slovakia Slovenia South_Africa Spain Sri_Lanka "
    r"Sweden Switzerland Taiwan Thailand Tunisia Turkey Türkiye Ukraine United_Arab_Emirates "
    r"United_Kingdom United_States(?:_of_America)? Uruguay Viet\s?nam U\.?S\.?A? U\.?K UAE PRC ROC"
)
_TOWNS = _any_of(
    "Amsterdam Atlanta Bangalore Barcelona Beijing Bengaluru Berlin Boston Cambridge Chengdu "
    "Chicago Guangzhou Hangzhou Hefei London Los_Angeles Madrid Melbourne Montr[eé]al Moscow "
    "Mountain_View Munich Nanjing New_York Palo_Alto Paris Pittsburgh Redmond Rome San_Francisco "
    "Seattle Seoul Shanghai Shenzhen Sydney Taipei Tokyo Toronto Vienna Wuhan Z[uü]rich"
)

UNIVERSITY = re.compile(_UNIVERSITY, re.IGNORECASE)
KNOWN = re.compile(rf"\b(?:{_KNOWN})\b", re.IGNORECASE)
BODY = re.compile(rf"{_UNIVERSITY}|\b(?:{_OTHER_BODY}|{_KNOWN})\b|研究|学院|公司", re.IGNORECASE)
ACRONYM = re.compile(r"[A-Z][a-z\d]{0,3}[A-Z]|[a-z]{4}[A-Z]{2}|DeepMind|DeepSeek|ByteDance")
COUNTRY = re.compile(rf"(?:{_COUNTRIES})\.?", re.IGNORECASE)
TOWN = re.compile(_TOWNS, re.IGNORECASE)
UNIT = re.compile(
    r"(?:the )?(?:d[eé]p(?:t\b|art)|dipart|fa[ck]ult|division|chair\b|section|graduate school"
    r"|(?:school|college|institute?|cent(?:er|re)|laboratory|unit) (?:of|for|für|de)\b)"
    r"|.*\b(?:department|dept|division|group|team|program(?:me)?|key lab\w*( .*)?)\.?$",
    re.IGNORECASE,
)
STREET = re.compile(
    r"\d{3}|^\d+\S* |\b[A-Z]{1,2}\d\w? \d[A-Z]\w\b|\b(?i:street|road|avenue|ave|blvd|boulevard|rue"
    r"|via|viale|box|cedex|campus|building|floor|suite|\w*stra(?:ss|ß)e)\b"
)
# What authors write in the same place that is not a place at all.
REMARK = re.compile(
    r"contribut|\bcorrespond|\bauthors?\b|\bequal(?:ly)?\b|\bco-?first|on behalf"
    r"|^for the |collaboration"
    r"|\bwork (?:was |partly )?(?:done|performed|conducted)|\bintern(?:ship)?\b|\bsupported by"
    r"|\bfunded by|project lead|\badvis|\bsupervis|\bappendix|\b(?:editors?|eds?|ret|retired)\b"
    r"|deceased|in memor|alphabetical|unaffiliated|\banonymous|\borcid|\b(?:member|fellow)\b"
    r"|^(?:ieee|none|n/a|jr|sr|ii|iii|ph\.?d|m\.?d|dr|prof|speaker|translator)\.?$",
    re.IGNORECASE,
)
