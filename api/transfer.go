package api

import "github.com/labstack/echo/v4"

func (s *server) transferRoutes(*echo.Echo) {}
