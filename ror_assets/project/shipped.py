"""Finds the recipes and queries, which sit beside the package in a checkout and inside it in a wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]

_ROOT = PACKAGE / "_shipped" if (PACKAGE / "_shipped").is_dir() else PACKAGE.parent

RECIPES = _ROOT / "models"
QUERIES = _ROOT / "dbt_like_sql"
