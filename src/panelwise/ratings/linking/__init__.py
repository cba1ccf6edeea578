"""Carry one sitting's scale over to another: saved fits, anchors and their displacement."""
