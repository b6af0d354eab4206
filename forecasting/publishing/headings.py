"""Column headings in a planner's words, for the workbook and the report."""

from rollcast.forecasting.series.columns import INTERVALS

HEADINGS = {
    "series": "Series",
    "reason": "Why",
    "detail": "Detail",
    "size": "At stake in a period",
    "model": "Model",
    "method": "What it is",
    "level": "Level",
    "span": "Quarter or year",
    "period": "Period",
    "actual_so_far": "Actual so far",
    "estimated_so_far": "Estimate of missing actuals",
    "budget": "Budget",
    "gap": "Gap",
    "forecast": "Forecast",
    **{low: f"Low {percent}%" for percent, (low, _) in INTERVALS.items()},
    **{high: f"High {percent}%" for percent, (_, high) in INTERVALS.items()},
    "model_forecast": "Model's forecast",
    "override_reason": "Reason",
    "step": "Periods ahead",
    "points": "Forecasts scored",
    "rmse": "RMSE",
    "mae": "MAE",
    "mase": "MASE",
    "mase_bottom_up": "MASE summed from the bottom",
    "mase_unreconciled": "MASE before adding up",
    "rmse_vs_seasonal_naive": "RMSE against seasonal naive",
    "status": "Status",
}
PERCENTAGES = {
    "wape": "Error (WAPE)",
    "total_wape": "Error of the total",
    "smape": "sMAPE",
    "bias": "Bias",
    "chance": "Chance of reaching it",
    **{f"coverage_{percent}": f"Inside {percent}% interval" for percent in INTERVALS},
    "gain_over_seasonal_naive": "Gain over seasonal naive",
    "weight": "Weight in the blend",
}
