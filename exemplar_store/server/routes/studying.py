"""The routes that run studies."""

from fastapi import APIRouter

router = APIRouter()
