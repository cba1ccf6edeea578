"""Which column plays which part, going by its header."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from panelwise.errors import Resolution
from panelwise.messages import Message, Setting
from panelwise.tables.column import Column, combinations_of, count_distinct
from panelwise.tables.grid import Grid
from panelwise.tables.ledger import Ledger, choosing, way
from panelwise.tables.text import folded, header_key, spaced_words, yes_no
from panelwise.tables.values.numbers import holds_numbers

# Earlier words win. All are written as `header_key` leaves them.
_WORDS = {
    "person": "person ratee reviewee assessee examinee testtaker candidate author writer presenter speaker "
    "evaluatee studentreviewed studentevaluated studentassessed reviewedstudent applicant performer "
    "contestant competitor entrant learner pupil recipient target 被評価者 評価対象者 評価対象 対象者 "
    "受験者 受検者 発表者 提出者 著者 作者 学習者 schüler prüfling élève étudiant candidat alumno "
    "estudiante evaluado aluno 考生",
    "rater": "rater reviewer assessor grader marker judge examiner evaluator scorer referee annotator "
    "peerreviewer peerassessor peerevaluator peergrader peerrater judgemodel ratedby reviewedby gradedby "
    "markedby pcmember 評価者 採点者 評定者 審査員 審査者 査読者 gutachter bewerter prüfer correcteur "
    "évaluateur evaluador revisor avaliador 评分人 评委 평가자",
    "score": "score rating mark points grade 得点 点数 評点 評定 評価点 評定値 スコア 評価 点 成績 punkte "
    "puntuación puntaje calificación pontuação 分数 得分 점수",
    "task": "task assignment prompt homework exercise 課題 タスク",
    "criterion": "criterion criteria rubricrow rubricitem dimension trait aspect 評価項目 評価観点 観点 "
    "評価基準 基準",
    "time": "time timestamp completiontime submittedat recordeddate datetime date occasion タイムスタンプ "
    "完了時刻 日時 日付 時刻 時点",
    "weight": "weight reviewweight 重み",
    "team": "team チーム 班",
    "run": "run repeat repetition replicate trial attempt 試行",
    "question": "question 質問 設問 問題",
    "respondent": "respondent worker voter forecaster participant responseid 回答者 参加者",
    "answer": "answer vote response choice label 回答 解答 答え 投票",
    "predicted_share": "predictedshare predictedpercent predictedpercentage prediction share predicted "
    "予測割合 予想割合 予測 予想",
    "confidence": "confidence 確信度 自信度 自信",
    "probability": "probability prob 確率",
    "predicted_probability": "predictedprobability metaprobability metaprediction 予測確率",
    "estimate": "estimate guess 推定値 推定",
    "predicted_estimate": "predictedestimate predictedmean predictedaverage 予測推定値 予測平均",
    "option": "option 選択肢",
    "options": "options choices",
    "predicted_answer": "predictedanswer predictedranking",
    "format": "format",
    "forecast": "kind",
    "truth": "truth correctanswer rightanswer groundtruth truelabel trueanswer gold goldlabel key 正解 正答",
}
ANYONE = (
    "student 学籍番号 学生番号 学生 生徒 出席番号 participant name fullname 氏名 名前 user ユーザー email id"
)
"""Headers that name someone, without saying whether they rate, are rated or answer."""
# Words that may mean something else, and so count only when nothing better is there.
_WEAK_WORDS = {
    "person": f"submission essay paper work subject model system provider proposal application 作品 {ANYONE}",
    "rater": "peer teacher tutor staff coder observer worker respondent 教員 回答者",
    "task": "question topic round week 問題 設問",
    "score": "rate stars",
    "criterion": "item category rubric 項目",
    "question": "item task statement claim problem sentence image example instance document 項目 課題",
    "respondent": f"annotator rater judge expert subject person coder model 評価者 {ANYONE}",
    "answer": "ranking judgment judgement winner",
    "truth": "answer correct label outcome actual value 答え",
}
SELDOM_CRITERIA = "lab week round unit module milestone draft hw workshop turn 単元 回"
# Each may as well be a class section, a work's title or a criterion.
_KINDS_OF_WORK = (
    f"{SELDOM_CRITERIA} practical experiment project report essay presentation quiz exam test assessment "
    "activity 実験 レポート 演習"
)
_ID_ENDINGS = "id|number|no|code|番号|の学籍番号|学籍番号||name|名|氏名|の氏名|の名前|email|address|s|es"
_IDS = frozenset(["person", "rater", "task", "criterion", "team", "question", "respondent"])
_WANTED = {
    "person": Message("role.person", "who is rated"),
    "rater": Message("role.rater", "who rates"),
    "score": Message("role.score", "the score"),
    "question": Message("role.question", "what was asked"),
    "respondent": Message("role.respondent", "who answered"),
    "answer": Message("role.answer", "the answer"),
}
_WORK_OR_TEAM = re.compile(r"team|group|project|paper|essay|entry|班|チーム|グループ|作品")
_NAME_PART = re.compile(
    r"(\w*?)の?(?:(?P<first>(?:first|given|fore)name|^名)|(?P<last>(?:last|family|sur)name|姓))"
)
_OFFERED = 6
# So many commas may stand within one header of a list.
_COMMAS = 8
_REMARK = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$|\s*/\s*[\d.]+$")

TOTAL = re.compile(
    r"(grand|sub|overall|class|weighted)?(total|sum|average|avg|mean|median)s?(score|points|marks?|grade|rating)?"
    r"|(合計|総計|総合|平均|小計)(得?点|値)|合計|総計|総得点|平均|小計|計|中央値"
)
"""The `bare_key` of a row or column that sums up others."""
A_TOTAL = Message("scores.total", "a total, not a criterion")
COMMENT = re.compile(
    r"comment|feedback|remark|\bnotes?\b|explanation|rationale|justification|^why\b|^reason(ing)?$"
    r"|コメント|感想|備考|理由|ひとこと|自由記述|メモ"
)
_MEASURES = re.compile(
    r"\((m?s|secs?|seconds|mins?|minutes|hours|days|words|分|秒)\)$"
    r"|^(number of|elapsed)|\b(count|tokens|seconds|ms)$"
)
_ABOUT_THE_ROW = re.compile(
    r"(row|index|no|number|unnamed\d*|age|sex|gender|year|class|section|group|cohort|room|rank|status|seed|sd|"
    r"(first|last|sur|given|family)name|(start|end|lastmodified)(time|date)|duration\w*|latency\w*|\w*tokens|"
    r"minutes|seconds|time(spent|taken)|所要時間|文?字数|"
    r"temperature|costusd|idx|\w+index|words|wordcount|max(imum)?(score|points)?|outof|番号|年齢|性別|学年|組|クラス|"
    r"グループ|順位|満点|開始時刻|最終変更時刻|メール(アドレス)?)?"
)


@lru_cache(maxsize=4096)
def bare_key(header: str) -> str:
    """The `header_key` without a closing remark such as "(1-5)"."""
    return header_key(_REMARK.sub("", folded(header)))


def leaf_key(header: str) -> str:
    """The `header_key` of the innermost name in a nested field's header, "outer [inner]"."""
    return header_key(header.rpartition(" [")[2])


@lru_cache(maxsize=128)
def ranks(words: str, *, ids: bool = True) -> dict[str, int]:
    """Each header that the words stand for, and how good a match it is: lower is better."""
    endings = _ID_ENDINGS.split("|") if ids else ("", "s")
    first, *_ = words.split() or [""]
    keys = [first, *(word + ending for word in words.split() for ending in endings)] if first else []
    return {key: rank for rank, key in enumerate(dict.fromkeys(keys))}


@lru_cache(maxsize=128)
def role_ranks(role: str, *, weak: bool = False) -> dict[str, int]:
    words = _WEAK_WORDS.get(role, "") if weak else _WORDS.get(role, header_key(role))
    return ranks(words, ids=role in _IDS)


@cache
def known_headers() -> frozenset[str]:
    """Every header that has a meaning here."""
    return frozenset(key for role in _WORDS for weak in (False, True) for key in role_ranks(role, weak=weak))


def is_kind_of_work(header: str) -> bool:
    return bare_key(header) in ranks(_KINDS_OF_WORK) or bare_key(header) in role_ranks("task", weak=True)


def numbers_something(header: str) -> bool:
    """Whether the header is that of an id, such as "Table number"."""
    return (
        re.search(r"[\s_](id|number|no\.|nr\.?|#)$|番号$", folded(header)) is not None and "?" not in header
    )


def describes_the_row(header: str) -> bool:
    """Whether a column plainly holds something other than scores or answers."""
    key = header_key(header) if header.endswith("]") else bare_key(header)
    if _MEASURES.search(folded(header).replace("_", " ")) and "?" not in header:
        return True
    if _ABOUT_THE_ROW.fullmatch(key) or key in ranks(ANYONE) or numbers_something(header):
        return True
    return any(key in role_ranks(role) for role in ("person", "rater", "respondent", "time", "team", "run"))


class Roles(dict[str, int]):
    """The place of each role's column in a grid.

    Attributes
    ----------
    aside
        What other columns are used for, where a use has several, as the scores of a wide table do.
    """

    def __init__(self, grid: Grid, ledger: Ledger) -> None:
        super().__init__()
        self.grid, self.ledger = grid, ledger
        self.aside: dict[int, str] = {}
        self._given: set[str] = set()
        self._index: dict[tuple[int, str], list[int]] = {}
        self._searched = len(grid.headers)

    def place_of(self, name: str) -> int | None:
        """The column with this header, or else one much like it, or at this position or dotted path."""
        if not self._index:
            for place, header in enumerate(self.grid.headers):
                for rank, key in enumerate(_spellings(header, self.grid.asked(place))):
                    self._index.setdefault((rank, key), []).append(place)
        position = re.fullmatch(r"(#?)([0-9]{1,6})", name)
        for rank, key in enumerate(_spellings(name, name)):
            places = (
                self._index.get((rank, key), []) if key and not (rank and position and position[1]) else []
            )
            if len(places) > 1:
                raise self.ledger.error(
                    Message(
                        "columns.namesakes",
                        "{count} columns are called {name:quoted}. Name one by its position: {numbers:all}.",
                        count=len(places),
                        name=name,
                        numbers=[self.reference(place) for place in places],
                    )
                )
            if places:
                return places[0]
        if position and (origin := (int(position[2]) - 1,)) in self.grid.origins:
            return self.grid.origins.index(origin)
        # The records of a nested list lose the path that led to them.
        return (
            self.place_of(name.partition(".")[2]) if "." in name and self.grid.origin == "records" else None
        )

    def reference(self, place: int) -> str:
        """How an option can name this column."""
        header, headers = self.grid.headers[place], self.grid.headers
        if header and headers.count(header) == 1:
            return header
        number = str(self.grid.origins[place][0] + 1)
        return f"#{number}" if number in map(header_key, headers) else number

    def references(self, role: str) -> tuple[str, ...]:
        """How an option can name the columns of a role, if it has any."""
        if role not in self:
            return ()
        parts = [at for at, use in self.aside.items() if use == role]
        return tuple(map(self.reference, parts or [self[role]]))

    def named(self, name: str, option: str) -> int:
        place = self.place_of(name)
        if place is None:
            raise self.ledger.error(
                Message(
                    "columns.unknown",
                    "there is no column {name:quoted} for {option}. Its columns are {headers}.",
                    name=name,
                    option=Setting(option),
                    headers=self._all_headers(),
                )
            )
        return place

    def all_named(self, names: str | Sequence[str] | None, option: str) -> list[int]:
        """The columns that an option lists. Commas part names, except within a header."""
        places = []
        for name in [names] if isinstance(names, str) else names or ():
            parts = name.split(",")
            while parts:
                sizes = len(parts), *range(min(len(parts), _COMMAS), 0, -1)
                size = next((n for n in sizes if self.place_of(",".join(parts[:n]).strip()) is not None), 1)
                if text := ",".join(parts[:size]).strip():
                    places.append(self.named(text, option))
                del parts[:size]
        return list(dict.fromkeys(places))

    def take_named(self, roles: Iterable[str], names: Mapping[str, Any]) -> None:
        """Give roles the columns that the user named. Several columns for one role make one id."""
        for role in roles:
            places = self.all_named(names.get(role), role)
            taken = {place: other for other, place in self.items()} | self.aside
            if clash := [taken[place] for place in places if place in taken]:
                raise self.ledger.error(
                    Message(
                        "columns.twice_named",
                        "{one} and {other} name the same column. Name two.",
                        one=Setting(clash[0]),
                        other=Setting(role),
                    )
                )
            if places:
                self[role] = places[0] if len(places) == 1 else self._joined(places, role)
                self._given.add(role)

    def find_split_name(self, role: str, whose: Collection[str]) -> None:
        """Give a role with no column a first and a last name, headed with one of `whose` if anything."""
        parts = {}
        for place in self.free() if role not in self else ():
            if (match := _NAME_PART.fullmatch(bare_key(self.grid.headers[place]))) and match[1] in whose:
                parts[match.lastgroup] = place
        if len(parts) == 2:
            self[role] = self._joined(sorted(parts.values()), role, " ")

    def _joined(self, places: list[int], role: str, between: str = " / ") -> int:
        parts = [self.grid[place] for place in places]
        first, kind = combinations_of(*parts)
        texts = ([part[row] for part in parts] for row in first)
        column = Column.of(between.join(filter(None, names)) for names in texts).take(kind)
        self.set_aside(places, role)
        return self.grid.add(" + ".join(self.grid.headers[place] for place in places), column)

    def find(self, roles: Iterable[str], *, weak: bool = False) -> None:
        """Give roles that have no column yet the best of their synonyms."""
        for role in roles:
            self.find_among(role, role_ranks(role, weak=weak))

    def find_among(self, role: str, rank: Mapping[str, int]) -> None:
        if role in self:
            return
        headers = self.grid.headers
        matches = sorted(
            (
                rank[key],
                (header_key(headers[place]) != key, rank.get(header_key(headers[place]), len(rank))),
                place,
            )
            for place in self.free()
            if (key := bare_key(headers[place])) in rank
        )
        if len(matches) > 1 and matches[0][:2] == matches[1][:2]:
            one, other = (headers[match[2]] for match in matches[:2])
            if header_key(one) != header_key(other):
                return  # "Score [Idea]" and "Score [Style]" are the columns of a wide table.
            raise self.ledger.error(namesakes(one))
        if matches:
            self[role] = matches[0][2]

    def find_nested(self, role: str) -> None:
        """Give a role the one nested field that has its name, such as result.score."""
        rank = role_ranks(role)
        places = [place for place in self.free() if leaf_key(self.grid.headers[place]) in rank]
        if len(places) == 1 and not any(bare_key(self.grid.headers[place]) in rank for place in self.free()):
            self.setdefault(role, places[0])

    def free(self) -> list[int]:
        taken = {*self.values(), *self.aside}
        return [place for place in range(self._searched) if place not in taken]

    def set_aside(self, places: Iterable[int], use: str = "ignored") -> None:
        self.aside.update(dict.fromkeys(places, use))

    def set_aside_totals(self, places: Sequence[int]) -> None:
        for place in places:
            self.ledger.drop_one(None, self.grid.headers[place], "", A_TOTAL)
        self.set_aside(places, "total")

    def headers(self) -> dict[str, str]:
        return {role: self.grid.headers[place] for role, place in self.items()}

    def ignoring(self, place: int) -> Resolution:
        """The answer to a doubt that leaves this column out."""
        return way(Message("way.ignore", "Ignore the column"), ignore=self.reference(place))

    def require(
        self,
        roles: Sequence[str],
        *,
        options: Collection[str] | None = None,
        others: Sequence[Resolution] = (),
    ) -> None:
        """Stop if a role has no column, and ask which it is.

        Parameters
        ----------
        options
            The roles that the user can name, if not all.
        others
            Ways to go on without the column.
        """
        missing = [role for role in roles if role not in self]
        if not missing:
            return
        if missing[0] not in _WANTED or (options is not None and missing[0] not in options):
            raise self.ledger.error(
                Message(
                    "columns.missing",
                    "no {role} column among {headers}. Call one {role:quoted}.",
                    role=missing[0],
                    headers=self._all_headers(),
                )
            )
        if {"person", "rater"} & set(missing):
            missing = sorted({*missing, *self._give_up_guesses()})
        offered: list[int] = []
        for role in (role for role in missing if role in _WANTED):
            places = sorted(self.candidates(role), key=offered.__contains__)[:_OFFERED]
            offered += places[:1]
            ways = [choosing(name, **{role: name}) for name in map(self.reference, places)]
            fields = {
                "role": role,
                "headers": self._all_headers(),
                "wanted": _WANTED[role],
                "option": Setting(role),
            }
            if not ways and not others:
                raise self.ledger.error(
                    Message(
                        "columns.none_fits",
                        "no {role} column among {headers}. Add one that gives {wanted}, or name it with "
                        "{option}.",
                        **fields,
                    )
                )
            question = Message(
                "doubt.which_column", "no {role} column among {headers}. Which gives {wanted}?", **fields
            )
            stop, others = self.ledger.doubt(question, *ways, *others), ()
        raise stop

    def _give_up_guesses(self) -> list[str]:
        """Free the columns that were only taken for want of others. Return the people's roles that lose one.

        "Username" may be either side's, and "Item" or "Team" may be what is rated.
        """
        keys = {role: bare_key(header) for role, header in self.headers().items() if role not in self._given}
        people = [self.grid[self[role]] for role in ("person", "rater") if role in self]
        for role in {"task", "criterion", "team"}.intersection(keys) if people else ():
            has_several = count_distinct(people[0], self.grid[self[role]]) > 1.5 * count_distinct(people[0])
            if has_several and keys[role] in ranks("item project presentation team チーム 班"):
                del self[role]
        either = [role for role in ("person", "rater") if keys.get(role) in ranks(f"subject {ANYONE}")]
        if not self.candidates("rater"):
            return []
        for role in either:
            del self[role]
        return either

    def candidates(self, role: str) -> list[int]:
        """The free columns that could have this role, the likeliest first."""
        may_be_scores = role in ("person", "rater") and "score" not in self
        found = {}
        for place in self.free()[: 20 * _OFFERED]:
            header, column = self.grid.headers[place], self.grid[place]
            is_id = numbers_something(header) or bare_key(header) in ranks(ANYONE)
            is_id |= (
                role == "person" and re.fullmatch(r"(group|team)(number\w*)?", bare_key(header)) is not None
            )
            if column.blank.mean() > 0.5 or (COMMENT.search(folded(header)) and not holds_numbers(column)):
                continue
            if role in ("score", "answer"):
                if not describes_the_row(header) and (role == "answer" or holds_numbers(column)):
                    found[place] = len(column.values) if role == "answer" else 0
            elif is_id or not (
                column.share(lambda text: not text.isdigit() and yes_no(text) is not None) == 1
                or (holds_numbers(column) and (may_be_scores or re.search("idx$|index$", folded(header))))
            ):
                is_work = role == "person" and _WORK_OR_TEAM.search(folded(header))
                found[place] = (
                    -len(column.values) if role == "question" else 0 if is_work else 1 if is_id else 2
                )
        known = role_ranks(role).keys() | role_ranks(role, weak=True).keys() - ranks(ANYONE).keys()
        words = {place: re.findall(r"[^\W_]+", spaced_words(self.grid.headers[place])) for place in found}
        return sorted(found, key=lambda place: (known.isdisjoint(words[place]), found[place]))

    def _all_headers(self) -> Message:
        names = [
            Message("way.column", "{name:quoted}", name=name)
            for name in self.grid.headers[: self._searched]
            if name
        ]
        if len(names) > 20:
            return Message("columns.many", "{names:list}", names=names)
        return Message("columns.few", "{names:all}", names=names)

    def record(self, *, quietly: bool = False) -> None:
        """Enter every column's role in the ledger and, unless `quietly`, note the unused ones."""
        ledger, used = self.ledger, {place: role for role, place in self.items()} | self.aside
        ledger.columns.update(self.headers())
        roles = {origin: role for place, role in used.items() for origin in self.grid.origins[place]}
        ledger.uses = [replace(use, role=roles.get(use.number - 1, use.role)) for use in ledger.uses]
        idle = [*self.free(), *(place for place, use in self.aside.items() if use == "ignored")]
        names = list(filter(None, (self.grid.headers[place] for place in sorted(idle))))
        if names and not quietly:
            ledger.notes.append(Message("columns.unused", "Columns not used: {names:list}.", names=names))


def namesakes(header: str) -> Message:
    return Message(
        "columns.same_header", "two columns are called {name:quoted}. Rename or delete one.", name=header
    )


def _spellings(header: str, asked: str) -> list[str]:
    """The forms by which a column is looked for, the most exact first."""
    return [key(text) for key in (str, header_key, bare_key) for text in (header, asked)]
