package com.example.ssd7ffam.core

import java.io.IOException

/** The file cannot be used as a model. The message is written for the user. */
class BadModelException(message: String, cause: Throwable? = null) : IOException(message, cause)
