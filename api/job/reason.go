package job

// Cause is a group of dead jobs of one kind, whose last errors differ only in numbers, addresses and quoted text.
type Cause struct {
	// Cause names the group in a Filter.
	Cause string `json:"cause"`
	Count int64  `json:"count"`
	Kind  string `json:"kind"`
	// Job is one of the group's newest. Error and DiedAt are its own.
	Job    int64  `json:"job"`
	Error  string `json:"error"`
	DiedAt Time   `json:"died_at"`
}

// Reason is one thing that keeps a waiting job from starting.
type Reason struct {
	Code ReasonCode `json:"code"`
	// Text is a sentence for people.
	Text string `json:"text"`
}

// ReasonCode is the stable name of a Reason.
type ReasonCode string

// The reasons, in the order in which they are given.
const (
	ReasonNotDue       ReasonCode = "not_due"
	ReasonInLine       ReasonCode = "in_line" // behind a job of its serial name or schedule
	ReasonTenantPaused ReasonCode = "tenant_paused"
	ReasonQueuePaused  ReasonCode = "queue_paused"
	ReasonTenantCap    ReasonCode = "tenant_cap"
	ReasonTenantRate   ReasonCode = "tenant_rate"
	ReasonQueueRate    ReasonCode = "queue_rate"
	ReasonNoWorker     ReasonCode = "no_worker"
	ReasonBacklog      ReasonCode = "backlog" // nothing else: it waits for a free slot
)

// Forecast is what falls due in the next 24 hours.
type Forecast struct {
	// From is the start of the minute in which the forecast was made.
	From  Time `json:"from"`
	Until Time `json:"until"`
	// Minutes holds those in which something falls due, in order.
	Minutes []ForecastMinute `json:"minutes"`
}

// ForecastMinute counts what falls due in one minute.
type ForecastMinute struct {
	At Time `json:"at"`
	// Waiting counts jobs that exist, and Scheduled those that schedules will make, with their jitter spread evenly.
	Waiting   int64 `json:"waiting"`
	Scheduled int64 `json:"scheduled"`
}
