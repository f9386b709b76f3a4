package job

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
