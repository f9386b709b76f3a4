package main

import (
	"errors"
	"log"
	"sync"
)

// bank stands in for a payment service that takes idempotency keys. Its first reply gets lost.
type bank struct {
	out      *log.Logger
	paid     sync.Map
	loseOnce sync.Once
}

func (b *bank) transfer(key, what string) (receipt string, err error) {
	if _, repeat := b.paid.LoadOrStore(key, true); repeat {
		b.out.Println("bank: has already paid", what)
	} else {
		b.out.Println("bank: pays", what)
	}
	b.loseOnce.Do(func() { err = errors.New("the bank's reply was lost") })
	if err != nil {
		b.out.Println(err)
		return "", err
	}
	return "the receipt for " + what, nil
}
