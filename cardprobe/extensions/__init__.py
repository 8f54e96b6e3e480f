"""Progress and the monitor's events while a spider runs, and its results when it closes."""
