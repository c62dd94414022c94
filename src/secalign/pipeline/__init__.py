"""The table of stages, the planner, and the one way to run a stage for some wikis."""
