package api

import (
	"context"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"

	"github.com/ninesharp/ninesharp/api/job"
)

// A forecast that took longer than slowForecast is cached for a hundred times as long as it took,
// up to maxForecastAge, so that open dashboards cost little however many schedules there are.
const (
	slowForecast   = 10 * time.Millisecond
	maxForecastAge = 5 * time.Minute
)

// forecastLimit bounds the time that one forecast may take.
const forecastLimit = 20 * time.Second

type forecastCache struct {
	turn     *semaphore.Weighted // lets one request at a time make a forecast, and guards the fields below
	forecast job.Forecast
	err      error
	expires  time.Time
}

func (s *server) getForecast(c echo.Context) error {
	if err := readRequest(c, noFields, noFields); err != nil {
		return err
	}
	forecast, err := s.forecast(c.Request().Context())
	return respond(c, forecast, err)
}

func (s *server) forecast(ctx context.Context) (job.Forecast, error) {
	cache := &s.forecasts
	if err := cache.turn.Acquire(ctx, 1); err != nil {
		return job.Forecast{}, err
	}
	defer cache.turn.Release(1)
	start := time.Now()
	if start.Before(cache.expires) {
		return cache.forecast, cache.err
	}
	ctx, cancel := context.WithTimeout(ctx, forecastLimit)
	defer cancel()
	forecast, err := s.schedules.Forecast(ctx)
	took := time.Since(start)
	gaveUp := err != nil && took >= forecastLimit
	if gaveUp {
		err = job.ErrUnavailable.Problem("", "there are too many different rules to forecast within %v", forecastLimit)
	}
	if gaveUp || (err == nil && took > slowForecast) {
		cache.forecast = forecast
		cache.err = err
		cache.expires = time.Now().Add(min(100*took, maxForecastAge))
	}
	return forecast, err
}
