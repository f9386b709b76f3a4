package api

import (
	"context"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/singleflight"

	"github.com/ninesharp/ninesharp/api/job"
)

// A forecast that took longer than slowForecast is cached for a hundred times as long as it took,
// up to maxForecastAge, so that open dashboards cost little however many schedules there are.
const (
	slowForecast   = 10 * time.Millisecond
	maxForecastAge = 5 * time.Minute
)

type forecastCache struct {
	calls    singleflight.Group // runs one call at a time, which also guards the fields below
	forecast job.Forecast
	expires  time.Time
}

func (s *server) getForecast(c echo.Context) error {
	if err := readRequest(c, noFields, noFields); err != nil {
		return err
	}
	cache := &s.forecasts
	forecast, err, _ := cache.calls.Do("", func() (any, error) {
		start := time.Now()
		if start.Before(cache.expires) {
			return cache.forecast, nil
		}
		// It goes on if this caller gives up, since others may be waiting for it.
		forecast, err := s.schedules.Forecast(context.WithoutCancel(c.Request().Context()))
		if took := time.Since(start); err == nil && took > slowForecast {
			cache.forecast = forecast
			cache.expires = time.Now().Add(min(100*took, maxForecastAge))
		}
		return forecast, err
	})
	return respond(c, forecast, err)
}
