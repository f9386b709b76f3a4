package job

import "time"

// Duration is a length of time. In JSON it is text with a unit, such as "900s".
type Duration time.Duration
