package result

// ReasonCode says why a verdict is [Unsure].
type ReasonCode string

// Reasons for which a row could not be judged.
const (
	NotMeasured            ReasonCode = "not-measured"
	NotMeasuredOnSide      ReasonCode = "not-measured-on-side"
	NotMeasuredOnReference ReasonCode = "not-measured-on-reference"
	SingleTrial            ReasonCode = "single-trial"
	TooFewTrials           ReasonCode = "too-few-trials"
	// NotSignificant is a change of the minimum size or more that could be noise.
	NotSignificant ReasonCode = "not-significant"
	// TooNoisy is a smaller change whose interval reaches beyond the tolerance.
	TooNoisy ReasonCode = "too-noisy"
	// ScrapeCost is a row whose verdict may come from what it cost to serve the harness's scrapes.
	ScrapeCost ReasonCode = "scrape-cost"
)

// Reasons for which a row that is significantly lower is not called better.
const (
	LowerButWrong          ReasonCode = "lower-but-wrong"
	LowerButForbidden      ReasonCode = "lower-but-forbidden"
	LowerButLimited        ReasonCode = "lower-but-limited"
	LowerButLacksMetrics   ReasonCode = "lower-but-lacks-metrics"
	LowerButReactsToLess   ReasonCode = "lower-but-reacts-to-less"
	LowerButPartlyMeasured ReasonCode = "lower-but-partly-measured"
)

// Lower reports whether the row would be better, were its side correct and fully measured.
func (c ReasonCode) Lower() bool {
	return c == LowerButWrong || c == LowerButForbidden || c == LowerButLimited || c == LowerButLacksMetrics ||
		c == LowerButReactsToLess || c == LowerButPartlyMeasured
}
