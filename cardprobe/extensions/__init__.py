"""Progress while a spider runs, and its results when it closes."""
