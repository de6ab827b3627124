cmake_minimum_required(VERSION 3.20)
project(ackermann_msgs)
include(../interfaces.cmake)
