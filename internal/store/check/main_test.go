package check_test

import (
	"testing"

	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }
