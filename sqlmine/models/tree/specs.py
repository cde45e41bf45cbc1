"""The course of a tree's fit: grow, weigh the evidence, prune, report."""

import math

from sqlmine.core import progress
from sqlmine.core.frame import Frame, Role
from sqlmine.core.results import tabulate
from sqlmine.models.tree.evidence import Evidence
from sqlmine.models.tree.fitted import DecisionTree
from sqlmine.models.tree.growth import Growth
from sqlmine.models.tree.options import TreeOptions
from sqlmine.models.tree.pruning import Pruning, subtree_measure
from sqlmine.models.tree.report import Report


class Tree(TreeOptions):
    """A decision tree, for any target."""

    kind = "tree"
    target_levels = ("binary", "ordinal", "nominal", "interval")

    @property
    def takes_merged_rows(self) -> bool:
        return self.subtree != "cost-complexity"

    def fit(self, frame: Frame) -> DecisionTree:
        subtree_measure(self, frame)  # to refuse a bad one before the work
        growth = Growth(self, frame)
        progress("Pruning")
        evidence = Evidence(frame, growth)
        pruning = Pruning(self, evidence, self._grow_on_fold)
        shape, origins = growth.shape.pruned(pruning.splitting)
        held_out = evidence.figures(Role.VALIDATE)[origins].tolist() if Role.VALIDATE in frame.roles else []
        return DecisionTree(
            shape=shape,
            used=tuple(one for one in growth.inputs if one.name in shape.inputs),
            sizes=evidence.sizes()[origins].tolist(),
            predictions=evidence.figures()[origins].tolist(),
            validated=[[None if math.isnan(x) else x for x in own] for own in held_out],
            results=tabulate([*Report(growth, evidence, shape, origins).rows(), *pruning.rows()]),
        )

    def _grow_on_fold(self, fold: Frame) -> Evidence:
        return Evidence(fold, Growth(self, fold), held_out=Role.TEST)
